"""Orders the best hits again with a cross-encoder, which reads the query and each hit together."""

import json
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from docmill.embedders.sentence_transformers import weights_folder
from docmill.errors import DocmillError
from docmill.once import once
from docmill.query.finder import Finder
from docmill.query.fusion import Pool

DEPTH = 20
"""Hits that the cross-encoder reads."""
SAY = 0.7
"""Its share of the new score. The old one knows of file names and neighbours, which it cannot see."""
# The library's tokenizer changes its own settings on every call, and one call already uses every core.
_one_call = threading.Lock()


def rerank(finder: Finder, pool: Pool, query: str, model: str) -> None:
    """The new scores span the same range as the old ones, so the hits further down stay where they are."""
    encoder, keys = load_reranker(model), pool.ranked()[:DEPTH]
    if len(keys) < 2:
        return
    rows = finder.shown([min(pool.rows[key]) for key in keys])
    pairs = [(query, "\n".join([*row["headings"], row["text"]])) for row in rows]
    try:
        with _one_call:
            # Small batches, since a batch is padded to its longest text.
            read = [float(score) for score in encoder.predict(pairs, batch_size=4, show_progress_bar=False)]
            tokens = encoder.tokenizer.encode(query, add_special_tokens=False)
    except Exception as error:
        raise DocmillError(f"The reranker {model} failed: {type(error).__name__}: {error}") from error
    # An English model has no tokens for most of a Chinese query, and its scores are then noise.
    say = SAY * (1 - tokens.count(encoder.tokenizer.unk_token_id) / (len(tokens) or 1)) ** 2
    old = [pool.scores[key] for key in keys]
    span = old[0] - old[-1] or 1
    for key, before, now in zip(keys, _scaled(old), _scaled(read), strict=True):
        pool.scores[key] = old[-1] + span * (say * now + (1 - say) * before)


def _scaled(scores: list[float]) -> list[float]:
    low, high = min(scores), max(scores)
    return [(score - low) / (high - low or 1) for score in scores]


@once
def load_reranker(model: str) -> Any:
    if find_spec("sentence_transformers") is None:
        raise DocmillError("The reranker needs an extra: pip install 'docmill[sentence-transformers]'")
    from sentence_transformers import CrossEncoder  # type: ignore[import-not-found, unused-ignore]
    from transformers.utils import logging  # type: ignore[import-not-found, unused-ignore]

    logging.set_verbosity_error()  # type: ignore[no-untyped-call, unused-ignore]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call, unused-ignore]
    folder = weights_folder(model, None)
    try:
        encoder = CrossEncoder(str(folder))
    except Exception as error:
        raise DocmillError(f"Cannot load the reranker {model}: {str(error).splitlines()[0]}") from error
    # The library would give any other model a head of random weights, and it would rank at random.
    if not any(name.endswith(("ForSequenceClassification", "ForCausalLM")) for name in _architectures(folder)):
        raise DocmillError(f"search.reranker is {model}, which is no cross-encoder. Choose one that is.")
    return encoder


def _architectures(folder: Path) -> list[str]:
    return list(json.loads((folder / "config.json").read_bytes()).get("architectures") or ())
