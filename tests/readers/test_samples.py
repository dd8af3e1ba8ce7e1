import json

import pytest
from reading import SAMPLES, read_file

CASES = [json.loads(line) for line in (SAMPLES / "expected.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    "case", [c for c in CASES if not c["file"].startswith(("pdf", "html"))], ids=lambda c: c["file"]
)
def test_a_file_that_trips_other_readers_is_read_right(case):
    parsed = read_file(SAMPLES / case["file"])
    text = " ".join(parsed.text.split())

    assert [phrase for phrase in case["must_contain"] if phrase not in text] == []
    assert [phrase for phrase in case["must_not_contain"] if phrase in text] == []
    positions = [text.index(phrase) for phrase in case["in_order"]]
    assert positions == sorted(positions)
    assert not parsed.problems


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("docx_text_box.docx", "Never stack"),
        ("docx_merged_nested_table.docx", "Supplies held"),
        ("eml_encoded.eml", "Einfahrt"),
    ],
)
def test_text_that_a_file_holds_twice_is_read_once(name, words):
    assert read_file(SAMPLES / name).text.count(words) == 1
