import pytest
from pydantic import ValidationError

from docmill.formatter import Formatter
from docmill.records import Chunk
from docmill.ruler import Ruler

CHUNK = Chunk("**Book** trains.", 0, 16, "Travel\nBook trains.", metadata={"team": "Sales", "source": "a/b.md"})
WORDS = Ruler(lambda text: len(text.split()), window=12)


def test_each_mode_shows_its_own_keys():
    formatter = Formatter(embed_keys=("team", "rank"), embed_exclude=("rank",), inference_exclude=("team",))
    metadata = {"team": "Sales", "rank": 0, "source": "a/b.md"}

    assert formatter.render("Text", metadata, "all") == "team: Sales\nrank: 0\nsource: a/b.md\n\nText"
    assert formatter.render("Text", metadata, "none") == "Text"
    assert formatter.render("Text", metadata, "embed") == "team: Sales\n\nText"
    assert formatter.render("Text", metadata, "inference") == "rank: 0\n\nText"


@pytest.mark.parametrize("mode", ["embed", "inference"])
def test_paths_ids_positions_and_dates_stay_out_by_default(mode):
    keys = "source path file_name parent_document_id chunk_index page_number end_page_number created modified date"
    metadata = dict.fromkeys([*keys.split(), "charset", "mime_type", "linkUrls", "metadata_extraction_error"], "x")

    assert Formatter().render("Text", metadata, mode) == "Text"
    assert Formatter(**{f"{mode}_keys": ("date",)}).render("Text", metadata, mode) == "date: x\n\nText"


def test_values_and_text_are_never_templates():
    formatter = Formatter(
        entry_template='{"{key}": {value}}', separator=";", text_template="{content}|{metadata_string}"
    )

    assert (
        formatter.render("{metadata_string} \\1", {"{value}": "{content}", "tags": ["数据", True]})
        == '{metadata_string} \\1|{"{value}": {content}};{"tags": 数据, true}'
    )


@pytest.mark.parametrize("options", [{"text_template": "{metadata_string}"}, {"entry_template": "{name}: {value}"}])
def test_a_template_that_would_lose_text_is_refused(options):
    with pytest.raises(ValidationError, match="must hold"):
        Formatter(**options)
    with pytest.raises(ValidationError, match="must hold"):
        Formatter(rules=[{"match": ["*"], **options}])


def test_with_nothing_to_add_the_plain_text_is_embedded_uncounted():
    broken = Ruler(lambda text: 1 // 0)

    assert Formatter().embedded(CHUNK, {}, broken) == Formatter().embedded(CHUNK, {"code": "X"}, broken) == CHUNK.plain


def test_enrichments_fill_the_window_but_all_are_searchable():
    enriched = {"section_summary": "a b c d e f g h", "excerpt_keywords": ["rail", "trips"], "context": "On travel."}

    assert (
        Formatter().embedded(CHUNK, enriched, WORDS)
        == "context: On travel.\nexcerpt_keywords: rail, trips\nsection_summary: a b\n\nTravel\nBook trains."
    )
    assert Formatter().searchable(CHUNK, enriched) == "Travel\nBook trains.\nOn travel.\nrail, trips\na b c d e f g h"


def test_a_full_chunk_is_embedded_whole_without_its_enrichments():
    assert Formatter().embedded(CHUNK, {"context": "On travel."}, Ruler(WORDS.count, window=3)) == CHUNK.plain


def test_a_rule_overrides_only_what_it_names_for_its_files():
    formatter = Formatter(entry_template="{key}={value}", rules=[{"match": ["*.json"], "embed_keys": ["team"]}])

    assert formatter.for_path("x/a.json").embedded(CHUNK, {}, WORDS) == "team=Sales\n\nTravel\nBook trains."
    assert formatter.for_path("x/a.md").embedded(CHUNK, {}, WORDS) == CHUNK.plain


@pytest.mark.parametrize("source", ["hr/pay.md", "docs/hr/pay.md"])
def test_a_rule_withholds_keys_whether_or_not_a_hit_starts_with_its_source_s_name(source):
    formatter = Formatter(rules=[{"match": ["/hr/"], "inference_exclude": ["salary"]}])

    assert (formatter.withheld(source), formatter.withheld("docs/menu.md")) == ({"salary"}, set())
