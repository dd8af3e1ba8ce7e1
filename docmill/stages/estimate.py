"""What work would cost, found by running the real stages up to the first paid call and saving nothing."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from docmill.records import Record
from docmill.stages.embed import look_up
from docmill.stages.pipeline import Pipeline
from docmill.stages.shard import complete, prepare
from docmill.store.inventory import Entry
from docmill.store.manifest import STAGES

SECONDS = 30
"""After this long, the rest is estimated from what was seen, by size."""
BATCH_FILES, BATCH_BYTES = 250, 4 * 2**20


@dataclass(frozen=True)
class Estimate(Record):
    parsed: int = 0
    embedded: int = 0
    embedding_tokens: int = 0
    calls: int = 0
    """To the LLM."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    """None where the config has no prices."""
    sampled: float = 1.0
    """The share of the work that was looked at."""


def estimate(pipeline: Pipeline, work: dict[str, list[Entry]]) -> Estimate:
    """`pipeline` is a dry one. `work` has each shard's files that are to be done."""
    embedder = pipeline.project.config.embedder
    chance = random.Random(0)
    batches = [(shard, batch) for shard, entries in work.items() for batch in _batches(entries, chance)]
    chance.shuffle(batches)
    counts, seen, done = Counter[str](), set[str](), 0
    deadline = time.monotonic() + SECONDS
    for shard, entries in batches:
        tables: dict[str, pa.Table] = {}
        for stage in STAGES[:-1]:
            task = prepare(pipeline, stage, shard, entries, tables)
            tables[stage] = complete(task)
            counts.update(task.counts)
        _, _, texts = look_up(prepare(pipeline, STAGES[-1], shard, entries, tables), tables[STAGES[-2]])
        for key in texts.keys() - seen:
            counts.update(embedded=1, embedding_tokens=embedder.count_tokens(texts[key]))
        seen.update(texts)
        done += _weight(entries)
        if time.monotonic() > deadline:
            break
    share = done / sum(_weight(entries) for _, entries in batches) if batches else 1.0
    price = embedder.price_per_million_tokens
    cost = (counts["cost"] + counts["embedding_tokens"] * (price or 0) / 1e6) / share
    names = ("parsed", "embedded", "embedding_tokens", "calls", "prompt_tokens", "completion_tokens")
    scaled = {name: round(counts[name] / share) for name in names}
    return Estimate(**scaled, cost=cost if cost or price is not None else None, sampled=round(share, 4))


def _weight(entries: list[Entry]) -> int:
    return sum(entry.size + 1 for entry in entries)


def _batches(entries: list[Entry], chance: random.Random) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in chance.sample(entries, len(entries)):
        batch.append(entry)
        size += entry.size
        if len(batch) == BATCH_FILES or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
