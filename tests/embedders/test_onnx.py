import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from docmill import Corpus
from docmill.embedders.onnx import OnnxEmbedder, weights_file
from docmill.errors import DocmillError

TEXTS = ["Staff get 25 days of leave.", "Book trains, not flights. " * 30, "ROLLBACK undoes a transaction."]


@pytest.fixture
def folder(tmp_path):
    """The default model as a plain folder, with nothing that says where it came from."""
    weights = weights_file(OnnxEmbedder().model, None, "int8")
    (tmp_path / "model_quantized.onnx").symlink_to(weights)
    (tmp_path / "tokenizer.json").symlink_to(weights.parents[1] / "tokenizer.json")
    write(tmp_path / "config.json", max_position_embeddings=512)
    return tmp_path


def write(file, **content):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content))


def test_a_question_is_nearest_to_its_answer():
    embedder = OnnxEmbedder()

    assert np.argmax(embedder.passages(TEXTS) @ embedder.query("how much holiday do I have")) == 0


def test_a_vector_does_not_depend_on_its_batch_or_the_workers():
    together = OnnxEmbedder(workers=3).passages([*TEXTS, TEXTS[0]])

    alone = [OnnxEmbedder(workers=1).passages([text])[0] for text in [*TEXTS, TEXTS[0]]]

    np.testing.assert_array_equal(together, alone)


def test_the_end_of_a_full_window_is_read_and_more_is_refused():
    embedder = OnnxEmbedder()
    full = "word " * (embedder.ruler().room - 1)

    cat, dog = embedder.passages([full + "cat", full + "dog"])

    assert embedder.ruler().window == 256
    assert not np.allclose(cat, dog)
    with pytest.raises(DocmillError, match=r"257 tokens, but .* reads only 256"):
        embedder.passages([full + "two more"])


@pytest.mark.parametrize("query", ["", "word " * 100_000, "\udcff"], ids=["empty", "long", "undecodable"])
def test_any_query_gives_a_vector(query):
    assert OnnxEmbedder().query(query).shape == (384,)


def test_a_cached_model_is_used_without_the_hubs_client():
    OnnxEmbedder().warm()
    script = """
import sys
from docmill.embedders import OnnxEmbedder
OnnxEmbedder().ruler()
print("onnxruntime" in sys.modules, len(OnnxEmbedder().query("a")), "huggingface_hub.file_download" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)

    assert (result.stdout, result.stderr) == ("False 384 False\n", "")


def test_window_pooling_and_prefixes_come_from_the_models_files_unless_set(folder):
    write(folder / "sentence_bert_config.json", max_seq_length=100)
    write(folder / "1_Pooling" / "config.json", pooling_mode_cls_token=True, pooling_mode_mean_tokens=False)
    write(folder / "config_sentence_transformers.json", prompts={"query": "ask: ", "document": "text: "})
    own, default = OnnxEmbedder(model=str(folder)), OnnxEmbedder(pooling="cls")
    overridden = OnnxEmbedder(model=str(folder), pooling="mean", passage_prefix="", window=50)

    assert (own.ruler().room, overridden.ruler().room) == (96, 48)
    np.testing.assert_array_equal(own.query("a"), default.query("ask: a"))
    np.testing.assert_array_equal(own.passages(["a"]), default.passages(["text: a"]))
    np.testing.assert_array_equal(overridden.passages(["a"]), OnnxEmbedder().passages(["a"]))


def test_a_folder_is_found_from_the_project_wherever_the_command_runs(folder):
    embedder = OnnxEmbedder.model_validate({"model": folder.name}, context={"folder": folder.parent})

    assert OnnxEmbedder(**embedder.model_dump(mode="json")).query("a").shape == (384,)


def test_a_folders_model_that_is_replaced_gets_another_fingerprint(folder):
    embedder = OnnxEmbedder(model=str(folder))
    (folder / "model.onnx").write_bytes(b"a" * 10_000)
    before = embedder.fingerprint()

    (folder / "model.onnx").write_bytes(b"a" * 10_000)
    assert embedder.fingerprint() == before
    (folder / "model.onnx").write_bytes(b"b" * 10_000)
    assert embedder.fingerprint() != before


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("config.json", '{"_name_or_path": "BAAI/bge-small-en"}', {}, "Set embedder.pooling"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', {}, "Dense layer"),
        ("modules.json", "[{", {}, "modules.json is not valid JSON"),
        ("model.onnx", "half a download", {"weights": "fp32"}, "Cannot load .*model.onnx"),
        ("README.md", "", {"weights": "fp32"}, "no ONNX file of fp32 weights"),
        ("README.md", "", {"window": 600}, "window is 600, but .* takes at most 512"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(folder, name, content, options, message):
    (folder / name).write_text(content)

    with pytest.raises(DocmillError, match=message):
        OnnxEmbedder(model=str(folder), **options).query("a")


def test_a_model_that_cannot_be_had_is_named(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    with pytest.raises(DocmillError, match="Cannot download the model nobody/nothing"):
        OnnxEmbedder(model="nobody/nothing").ruler()
    with pytest.raises(DocmillError, match="neither a folder nor"):
        OnnxEmbedder(model="./models/gone").ruler()


def test_a_folders_model_can_move_but_is_never_searched_with_once_replaced(folder, tmp_path_factory):
    (docs := (project := tmp_path_factory.mktemp("project")) / "docs").mkdir()
    (docs / "a.md").write_text("The boat leaves at nine.")
    Corpus(project, embedder={"model": str(folder)}).sync(docs)
    moved = shutil.copytree(folder, project / "model")

    assert Corpus(project, embedder={"model": "model"}).sync().run_ids == []
    for each in (folder, moved):
        write(each / "1_Pooling" / "config.json", pooling_mode_cls_token=True)
    with pytest.raises(DocmillError, match="has changed or gone"):
        Corpus(project, embedder={"model": "model"}).search("boat")
