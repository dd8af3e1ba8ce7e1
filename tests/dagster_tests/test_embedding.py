import runpy
import shutil

import dagster as dg
import pytest
from dagster_tests.daemons import Played
from faulty import notes, texts, write

from docmill import Corpus, DocmillError
from etl_assets import build_definitions, shards


@pytest.mark.slow
def test_the_example_keeps_two_corpora_apart_and_feeds_the_users_own_assets(tmp_path, examples):
    for name in ("docs", "dagster_project"):
        shutil.copytree(examples.parent / name, tmp_path / name, ignore=shutil.ignore_patterns(".docmill"))
    folder = tmp_path / "dagster_project"
    defs = runpy.run_path(folder / "definitions.py")["defs"]
    dg.Definitions.validate_loadable(defs)

    with dg.instance_for_test() as instance:
        for prefix in ("manuals", "policies"):
            daemon = Played(folder / prefix, instance, prefix, defs)
            assert daemon.sync() == [("shard-00000", True), ("publish", True)]
        result = daemon.materialize(["chunks_per_file", "faq", "centroid"], "shard-00000")

    assert set(texts(Corpus(folder / "manuals"))) == {"docs/database-guide.md", "docs/pump-manual.pdf"}
    policies = Corpus(folder / "policies").status().files
    assert result.asset_value("chunks_per_file") == {file.source: file.chunks for file in policies}
    assert list(result.asset_value("faq").values()) == ["docs/database-guide.md"]
    assert len(result.asset_value("centroid")) == 384


def test_an_asset_gets_its_shards_current_rows_even_in_the_run_that_makes_them(project, corpus, docs, instance):
    @dg.asset(partitions_def=shards())
    def one_shard(chunks):
        return chunks["text"].to_pylist()

    @dg.asset
    def all_shards(vector_rows):
        return vector_rows.num_rows

    write(docs, notes(3))
    corpus.sync()
    write(docs, {"note-2.md": "Edited."})
    defs = dg.Definitions.merge(build_definitions(project), dg.Definitions(assets=[one_shard, all_shards]))
    daemon = Played(project, instance, defs=defs)

    result = daemon.materialize(["inventory", "raw_files", "parsed_documents", "chunks", "one_shard"], "shard-00001")
    assert result.asset_value("one_shard") == ["Edited."]
    assert daemon.materialize(["all_shards"]).asset_value("all_shards") == 3


def test_a_prefix_that_cannot_be_a_name_is_refused(project):
    with pytest.raises(DocmillError, match="key prefix"):
        build_definitions(project, "../kb")
