"""Reads a model's window, pooling and prefixes from its own files, as sentence-transformers lays them out."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docmill.embedders.files import SETTINGS, folder_with, is_hub_name
from docmill.errors import DocmillError

# The default model is a conversion of this one. Knowing its settings spares a download from a second repository.
_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# These were trained with prefixes, but say so only in their README.
_E5 = re.compile(r"(?:.*/)?(?:multilingual-)?e5-(?:small|base|large)(?:-v2|-unsupervised)?/?")
_POOLING_FLAGS = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "last"}
_USUAL_WINDOW = 512


@dataclass(frozen=True, slots=True)
class Settings:
    window: int
    positions: int | None = None
    """The longest input that the architecture takes at all."""
    pooling: str | None = "mean"
    """None for a conversion that has lost its pooling file."""
    query_prefix: str = ""
    passage_prefix: str = ""
    lowercase: bool = False
    later_layers: tuple[str, ...] = ()
    """Modules that change the vector after pooling."""


def read_settings(folder: Path, model: str, follow: bool) -> Settings:
    """With `follow`, what an ONNX conversion lacks is read from the Hugging Face model that it was made from."""
    config = _json(folder / "config.json")
    origin = str(config.get("_name_or_path", ""))
    limits = _json(folder / "tokenizer_config.json").get("model_max_length"), config.get("max_position_embeddings")
    # A tokenizer with no limit of its own states 10 ** 30.
    positions = min((int(limit) for limit in limits if limit and 0 < limit < 10**7), default=None)
    bare = not _pooling_file(folder) and origin != model and is_hub_name(origin)
    if bare and origin == _MINILM:
        return Settings(256, positions)
    if bare and follow:
        try:
            folder = folder_with(origin, None, ["config.json"], SETTINGS)
        except DocmillError as error:
            raise DocmillError(
                f"{model} does not say how it pools, and {origin}, which it was made from, cannot be downloaded.\n"
                "Set embedder.pooling and embedder.window."
            ) from error

    modules = _json(folder / "modules.json") or []
    kinds = (module["type"].rpartition(".")[2] for module in modules)
    transformer = _json(folder / "sentence_bert_config.json")
    prompts = _json(folder / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and (_E5.fullmatch(model) or _E5.fullmatch(origin)):
        prompts = {"query": "query: ", "passage": "passage: "}
    return Settings(
        window=transformer.get("max_seq_length") or positions or _USUAL_WINDOW,
        positions=config.get("max_position_embeddings"),
        pooling=None if bare and not follow else _pooling(folder),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or "",
        lowercase=bool(transformer.get("do_lower_case")),
        later_layers=tuple(kind for kind in kinds if kind not in ("Transformer", "Pooling", "Normalize")),
    )


def _pooling_file(folder: Path) -> Path | None:
    return min(folder.glob("*_Pooling/config.json"), default=None)


def _pooling(folder: Path) -> str:
    config = _json(file) if (file := _pooling_file(folder)) else {}
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True and "pooling_mode_" in key]
    named = config.get("pooling_mode") or flags or "mean"
    modes = [_POOLING_FLAGS.get(mode, mode) for mode in ([named] if isinstance(named, str) else named)]
    return "+".join(modes) + (" without the prefix" if config.get("include_prompt") is False else "")


def _json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise DocmillError(f"{file} is not valid JSON ({error}). Download or copy the model again.") from None
