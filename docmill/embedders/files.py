"""Finds a model's files: in a folder, in the Hugging Face cache, or else by download."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from docmill.errors import DocmillError

SETTINGS = ("*config*.json", "modules.json", "tokenizer.json")
"""The small files, which say how to tokenize and pool."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SAMPLES, _SAMPLE_BYTES = 32, 4096


def _from_project(model: str, info: ValidationInfo) -> str:
    folder = Path((info.context or {}).get("folder", ""), Path(model).expanduser())
    return str(folder.resolve()) if model and folder.is_dir() else model


ModelName = Annotated[str, AfterValidator(_from_project)]
"""A Hugging Face name, or a folder by its path from the project folder."""


def is_hub_name(model: str) -> bool:
    return _HUB_NAME.fullmatch(model) is not None


def local_folder(model: str) -> Path | None:
    folder = Path(model)
    return folder if folder.is_absolute() and folder.is_dir() else None


def first_in(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def folder_with(model: str, revision: str | None, any_of: Sequence[str], download: Sequence[str]) -> Path:
    """The model's folder. Unless the cache has one of `any_of`, the files that match `download` are fetched first."""
    if folder := local_folder(model):
        return folder
    if not is_hub_name(model):
        raise DocmillError(f"The model {model} is neither a folder nor a Hugging Face name such as owner/model.")
    folder = _snapshot(model, revision or "main")
    if first_in(folder, any_of):
        return folder
    # Staying with the cached commit keeps the weights and the tokenizer a pair.
    return _download(model, folder.name if folder.is_dir() else revision, download)


def _snapshot(model: str, revision: str) -> Path:
    # The cache's layout is documented, and the library's own look-up would import its whole HTTP client.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    reference = repository / "refs" / revision
    return repository / "snapshots" / (reference.read_text().strip() if reference.is_file() else revision)


def _download(model: str, revision: str | None, patterns: Sequence[str]) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    disable_progress_bars()
    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise DocmillError(
            f"Cannot download the model {model} from Hugging Face: {reason}\n"
            "Check the name and the network, or give the path of a folder that holds the model."
        ) from error


def content_mark(folder: Path) -> str:
    """Changes when a folder's model is trained again or replaced. It samples the files, so it is quick at any size."""
    mark = hashlib.sha256()
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".json", ".onnx", ".onnx_data", ".safetensors", ".bin") and file.is_file():
            size = file.stat().st_size
            mark.update(f"{file.relative_to(folder).as_posix()} {size}".encode())
            with file.open("rb", buffering=0) as stream:
                for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                    stream.seek(offset)
                    mark.update(stream.read(_SAMPLE_BYTES))
    return mark.hexdigest()[:32]
