"""A `Parsed` as columns of `parsed_documents`, and back."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from docmill.records import Block, Parsed, Section
from docmill.store.schemas import to_json

_OF_A_BLOCK = [field.name for field in fields(Block)]


def to_row(parsed: Parsed) -> dict[str, Any]:
    return {
        "text": parsed.text,
        "blocks": [{name: getattr(block, name) for name in _OF_A_BLOCK} for block in parsed.blocks],
        "sections": [{"start": s.start, "end": s.end, "metadata": to_json(s.metadata)} for s in parsed.sections],
        "metadata": to_json(parsed.metadata),
        "pages": parsed.pages,
        "unread_pages": parsed.unread_pages,
        "problems": parsed.problems,
    }


def from_row(row: Mapping[str, Any]) -> Parsed:
    blocks = ({**b, "headings": tuple(b["headings"]), "box": b["box"] and tuple(b["box"])} for b in row["blocks"])
    return Parsed(
        row["text"],
        tuple(Block(**block) for block in blocks),
        tuple(Section(s["start"], s["end"], json.loads(s["metadata"])) for s in row["sections"]),
        json.loads(row["metadata"]),
        row["pages"],
        tuple(row["unread_pages"]),
        tuple(row["problems"]),
    )
