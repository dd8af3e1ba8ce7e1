"""`vector_rows`: each chunk with its vector. No text is embedded twice by one model."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docmill.embedders.local import LocalEmbedder
from docmill.errors import DocmillError
from docmill.hashing import digest
from docmill.stages.task import Task
from docmill.store.cache import SAVE_SECONDS
from docmill.store.schemas import VECTOR, from_columns, where, with_columns


def embed(task: Task) -> pa.Table:
    fingerprints = task.fingerprints()
    rows = where(task.rows, "file_id", task.reuse(fingerprints))
    keys, known, missing = look_up(task, rows)
    task.counts["embedded"] = 0
    vectors = pa.concat_tables([known, *_embedded(task, missing)]).combine_chunks()
    _check_sizes(task, vectors)
    return with_columns(
        rows,
        task.schema,
        fingerprint=[fingerprints[file_id] for file_id in rows["file_id"].to_pylist()],
        vector_key=keys,
        vector=vectors["vector"].take(pc.index_in(pa.array(keys, pa.string()), vectors["vector_key"])),
        sparse=_sparse(task, rows),
    )


def look_up(task: Task, rows: pa.Table) -> tuple[list[str], pa.Table, dict[str, str]]:
    """Each row's key, the vectors that are already known, and the texts of the other keys."""
    model = task.pipeline.project.config.embedder.fingerprint()
    texts = rows["embedded_text"].to_pylist()
    keys = [digest(model, text) for text in texts]
    known = task.pipeline.caches[task.stage].find(keys, task.previous)
    found = set(known["vector_key"].to_pylist())
    return keys, known, {key: text for key, text in zip(keys, texts, strict=True) if key not in found}


def _embedded(task: Task, texts: dict[str, str]) -> Iterator[pa.Table]:
    if not texts:
        return
    embedder, cache = task.pipeline.project.config.embedder, task.pipeline.caches[task.stage]
    keys, most = iter(texts), embedder.batch_size
    # A server is as slow with fewer texts, but a model on this machine is not, and a large one needs small batches.
    size = least = min(most, 32) if isinstance(embedder, LocalEmbedder) else most
    task.advance(more=len(texts))
    while batch := list(islice(keys, size)):
        started = time.perf_counter()
        vectors = embedder.passages([texts[key] for key in batch])
        if task.pipeline.ahead:
            task.pipeline.ahead.import_lancedb()
        size = max(least, min(most, int(size * SAVE_SECONDS / (time.perf_counter() - started))))
        offsets = np.arange(len(batch) + 1, dtype=np.int32) * vectors.shape[1]
        table = from_columns(
            {"vector_key": batch, "vector": pa.ListArray.from_arrays(offsets, vectors.ravel())}, VECTOR
        )
        _check_sizes(task, table)
        cache.add(table)
        task.counts["embedded"] += len(batch)
        task.advance(len(batch))
        yield table


def _check_sizes(task: Task, vectors: pa.Table) -> None:
    """A server can be given another model under the old name, between two syncs."""
    same_model = task.previous_recipe.get("embedder") == task.pipeline.project.recipes[task.stage]["embedder"]
    columns = [vectors["vector"], *([task.previous["vector"][:1]] if same_model else [])]
    sizes = {size for column in columns for size in pc.list_value_length(column).unique().to_pylist()}
    if len(sizes) > 1:
        raise DocmillError(
            f"The embedder now gives vectors of another size ({' and '.join(map(str, sorted(sizes)))}) under the same "
            "name. Give the new model its own name in the config, so that everything is embedded again."
        )


def _sparse(task: Task, rows: pa.Table) -> list[Any]:
    if not task.pipeline.project.config.storage.sparse:
        return [None] * rows.num_rows
    from docmill.embedders.sparse import term_frequencies

    return [(terms.indices, terms.values) for terms in map(term_frequencies, rows["keyword_text"].to_pylist())]
