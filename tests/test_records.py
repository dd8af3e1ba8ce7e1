import json

import pytest

from docmill.records import ByteStream, Document, SparseEmbedding, SyncReport

BLOB = ByteStream(b"\xff\x00secret", "image/png", {"path": "a.png"})
DOCUMENT = Document("潮汐", {"id": 7, "text": "x", "tags": ["a"]}, BLOB, 0.5, [0.1, 0.2], SparseEmbedding([3], [1.0]))


@pytest.mark.parametrize(
    "record", [BLOB, DOCUMENT, SyncReport(added=2, stages={"chunks": {"rows": 3, "seconds": 0.5}})]
)
def test_a_record_goes_through_json_without_loss(record):
    assert type(record).from_dict(json.loads(json.dumps(record.to_dict()))) == record


def test_a_flat_document_keeps_metadata_keys_that_are_named_like_fields():
    flat = DOCUMENT.to_dict(flatten=True)

    assert (flat["tags"], flat["text"], flat["metadata"]) == (["a"], "潮汐", {"id": 7, "text": "x"})
    assert Document.from_dict(flat) == DOCUMENT


def test_a_documents_id_ignores_key_order_and_vectors():
    first = Document("a", {"x": 1, "y": 2})

    assert first.id == Document("a", {"y": 2, "x": 1}, embedding=[1.0]).id != Document("a", {"x": 2, "y": 1}).id
    assert len(first.id) == 64


def test_a_byte_stream_goes_to_and_from_files_and_never_prints_its_bytes(tmp_path):
    ByteStream.from_string("año", "cp1252").to_file(tmp_path / "a.txt")

    stream = ByteStream.from_file(tmp_path / "a.txt")

    assert (stream.to_string("cp1252"), stream.mime_type) == ("año", "text/plain")
    assert "secret" not in repr(DOCUMENT)


def test_a_sparse_embedding_has_a_value_for_each_index():
    with pytest.raises(ValueError, match="2 indices but 1 values"):
        SparseEmbedding([1, 2], [1.0])
