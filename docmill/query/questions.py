"""Reads labelled queries: docmill's `queries.jsonl`, or BEIR's queries and qrels."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from docmill.errors import DocmillError
from docmill.readers.decoding import decode


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class Evidence(_Line):
    """Where an answer is. None of it names a chunk, so it holds for any chunker."""

    # A misspelt key would make the whole document count as the evidence.
    model_config = ConfigDict(extra="forbid")

    doc: str | None = None
    text: str | None = None
    start: int | None = Field(default=None, ge=0)
    end: int | None = None
    page: int | None = Field(default=None, ge=1)
    grade: float = Field(default=1, gt=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _names_a_place(self) -> Self:
        if not self.doc and not (self.text and self.start is None and self.page is None):
            raise ValueError("needs `doc`, unless it is only a quote in `text`")
        if (self.start, self.end) != (None, None) and not (self.start is not None and self.start < (self.end or 0)):
            raise ValueError("a span needs `start` and a greater `end`")
        return self

    @property
    def is_document(self) -> bool:
        return not self.text and self.start is None and self.page is None


class Question(_Line):
    id: str = Field(validation_alias=AliasChoices("id", "_id"))
    query: str = Field(validation_alias=AliasChoices("query", "text"), min_length=1)
    evidence: tuple[Evidence, ...] = ()


def read_questions(path: Path, qrels: Path | None = None) -> list[Question]:
    """`path` is the queries, their folder, or a BEIR set's qrels."""
    if path.suffix == ".tsv" and qrels is None:
        beside = path.with_name("queries.jsonl")
        path, qrels = beside if beside.exists() else path.resolve().parents[1] / beside.name, path
    path = path / "queries.jsonl" if path.is_dir() else path
    questions = dict(_numbered(path))
    if not questions:
        raise DocmillError(f"{path} holds no query.")
    if qrels is None and not any(question.evidence for question in questions.values()):
        qrels = usual if (usual := path.parent / "qrels" / "test.tsv").is_file() else None
    if qrels:
        return _judged({question.id: question for question in questions.values()}, qrels)
    if bare := [number for number, question in questions.items() if not question.evidence]:
        raise DocmillError(f"{path}, line {bare[0]}: the query has no `evidence`. Add it, or give BEIR's --qrels.")
    return list(questions.values())


def _numbered(path: Path) -> Iterator[tuple[int, Question]]:
    seen = set()
    for number, line in enumerate(_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields: Any = json.loads(line)
            question = Question.model_validate(fields if "_id" in fields else {"id": number, **fields})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            where, message = ".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")
            raise DocmillError(f"{path}, line {number}: {where}: {message}.") from None
        except (ValueError, TypeError):
            raise DocmillError(f"{path}, line {number} is not a JSON object. Put each query on one line.") from None
        if question.id in seen:
            raise DocmillError(f"{path}, line {number}: the id {question.id!r} is used twice.")
        seen.add(question.id)
        yield number, question


def _judged(questions: dict[str, Question], qrels: Path) -> list[Question]:
    """Only the queries with a relevant document: one BEIR file holds those of every split."""
    grades: dict[str, dict[str, int]] = {}
    for number, row in enumerate(csv.reader(io.StringIO(_text(qrels), newline=None), delimiter="\t"), 1):
        if not row or (number == 1 and row[-1] == "score"):
            continue
        if len(row) != 3 or not row[2].removeprefix("-").isdecimal():
            raise DocmillError(f"{qrels}, line {number} is not a query's id, a document's id and a score, with tabs.")
        if row[0] not in questions:
            raise DocmillError(f"{qrels}, line {number}: there is no query with the id {row[0]!r}.")
        if int(row[2]) > 0:
            grades.setdefault(row[0], {})[row[1]] = int(row[2])
    if not grades:
        raise DocmillError(f"{qrels} names no relevant document.")
    return [
        questions[key].model_copy(update={"evidence": tuple(Evidence(doc=d, grade=g) for d, g in docs.items())})
        for key, docs in grades.items()
    ]


def _text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), None)[0]
    except OSError as error:
        raise DocmillError(f"Cannot read {path}: {error.strerror}.") from None
