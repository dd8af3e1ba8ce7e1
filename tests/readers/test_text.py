import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from reading import SAMPLES, block_with, blocks, read, read_file

from docmill.errors import FileError
from docmill.readers import MarkdownReader, TextReader

LINES = [
    "",
    " ",
    "words",
    "Title",
    "=====",
    "----",
    "# Head",
    "#",
    "```",
    "- item",
    "    code",
    "> quote",
    "| a |",
    "[a]: b",
]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.py"])
@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=12))
def test_the_text_stays_as_it_was_written(name, lines):
    text = "\n".join(["First", *lines])

    assert read(name, text).text == text.rstrip()


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("冬季夜间的温度不得低于十二度，离开之前请关好大门。", "gbk"),
        ("冬季夜間的溫度不得低於十二度，離開之前請關好大門。", "big5"),
        ("Le café ouvre à neuf heures — crème brûlée “maison”.", "cp1252"),
        ("温室\nGreenhouse", "utf-16"),
        ("温室\nGreenhouse", "utf-8-sig"),
        ("plain words " * 30_000 + "café", "utf-8"),
        ("1 +AGE- x +ZeVnLIqe- y", "ascii"),
    ],
    ids=lambda value: value[:12],
)
def test_any_common_charset_and_line_end_gives_the_same_text(text, charset):
    assert read("a.txt", text.replace("\n", "\r\n").encode(charset)).text == text


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.csv", "a.html"])
@pytest.mark.parametrize("words", ["Crème brûlée", "离开之前请关好大门", "Печь остывает"])
@pytest.mark.parametrize("damage", [b" \x92 end", " 门".encode()[:-1]], ids=["stray byte", "cut short"])
def test_one_damaged_character_leaves_the_rest_of_utf8_as_it_is_and_is_reported(name, words, damage):
    parsed = read(name, words.encode() + damage)

    assert f"{words} \ufffd" in parsed.text
    [problem] = parsed.problems
    assert problem.startswith(f"Byte {len(words.encode()) + 1} is not valid utf-8")


@pytest.mark.parametrize(
    ("words", "charset"),
    [
        ("离开之前请关好大门。", "gbk"),
        ("Печь остывает двое суток.", "cp1251"),
        ("Piec stygnie dwie doby, później można go otworzyć.", "cp1250"),
    ],
)
def test_a_charset_that_shows_only_after_a_long_start_in_ascii_is_reported(words, charset):
    data = ("The kiln takes two days to cool.\n" * 1000 + words).encode(charset)

    assert "not certain" in read("a.txt", data).problems[0]
    assert read("a.txt", data, TextReader(charset=charset)).text.endswith(words)


@pytest.mark.parametrize(
    "text", ["会议纪要", "姓名,年龄\n张三,28", "Call the kiln room and ask for 王经理 before noon."]
)
def test_a_few_words_of_gbk_are_read(text):
    assert read("a.txt", text.encode("gbk")).text == text


@pytest.mark.parametrize("text", ["你好", "联通", "王芳", "赵昊"])
def test_gbk_that_is_too_short_to_tell_is_reported_and_the_option_settles_it(text):
    [problem] = read("a.txt", text.encode("gbk")).problems
    settled = read("a.txt", text.encode("gbk"), TextReader(charset="gbk"))

    assert "set the reader's `charset`" in problem
    assert (settled.text, settled.problems) == (text, ())


@pytest.mark.parametrize(
    ("words", "charset"),
    [
        ("冬季夜间的温度不得低于十二度，离开之前请关好大门。", "gbk"),
        ("冬季夜間的溫度不得低於十二度，離開之前請關好大門。", "big5"),
        ("冬季夜间的温度不得低于十二度，离开之前请关好大门。", "utf-8"),
        ("Der Ofen kühlt zwei Tage ab, dann können Sie die Tür öffnen. " * 20 + "Gut.", "utf-8"),
    ],
    ids=["gbk", "big5", "utf-8", "mostly ascii"],
)
def test_a_stray_byte_costs_one_character_and_is_reported(words, charset):
    line = words.encode(charset)
    data = line + b"\xb0\n" + line
    parsed = read("a.txt", data)

    assert parsed.text == f"{words}\ufffd\n{words}"
    assert parsed.problems[0].startswith(f"Byte {len(line):,} is not valid")
    with pytest.raises(FileError, match=f"Byte {len(line):,} is not valid {charset}"):
        read("a.txt", data, TextReader(charset=charset))


def test_the_charset_is_recorded_and_can_be_given():
    assert read_file(SAMPLES / "txt_gbk.txt").metadata["charset"] == "gb18030"
    assert read("a.txt", "Щи".encode("koi8-r"), TextReader(charset="koi8-r")).text == "Щи"


def test_a_wrong_charset_is_an_error_and_drops_no_bytes():
    with pytest.raises(FileError, match="Byte 3 is not valid utf-8"):
        read("a.txt", b"caf\xe9 au lait", TextReader(charset="utf-8"))
    with pytest.raises(ValidationError, match="is no charset"):
        TextReader(charset="utf-9")
    with pytest.raises(FileError, match="binary data"):
        read("a.txt", bytes(100))


def test_nul_and_lone_surrogates_are_replaced_and_counted():
    parsed = read("a.json", r'"a\u0000b\ud800c"')

    assert parsed.text == "a\ufffdb\ufffdc"
    assert parsed.metadata["replaced_characters"] == 2


def test_underlined_headings_nest_in_the_order_of_their_kinds():
    parsed = read("a.rst", "=====\nGuide\n=====\n\nUse\n---\nRun it.\n\nFlags\n~~~~~\n\nNone.\n\nHelp\n----\n\nAsk.")

    assert block_with(parsed, "None.").headings == ("Guide", "Use", "Flags")
    assert block_with(parsed, "Ask.").headings == ("Guide", "Help")


def test_a_listing_or_a_table_is_no_heading():
    listing = "------------\n$ run\n\nFix #42\n------------"
    parsed = read("a.txt", f"Type:\n{listing}\n\nName   Size\n-----------\nfig    2\n\n- one\n- two")

    assert [kind for kind, _ in blocks(parsed)] == ["paragraph", "code", "paragraph", "list_item", "list_item"]


def test_source_code_is_cut_between_definitions():
    parsed = read("a.py", "# Title\ndef a():\n    x = 1\n\n    return x\n\n\ndef b(): ...\n")

    assert blocks(parsed) == [("code", "# Title\ndef a():\n    x = 1\n\n    return x"), ("code", "def b(): ...")]


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Ferry\nday: 2031-03-14\n---",
        "\ufeff---\r\ntitle: Ferry\r\nday: 2031-03-14\r\n...",
        '+++\ntitle = "Ferry"\nday = 2031-03-14\n+++',
    ],
)
def test_front_matter_becomes_metadata(front):
    parsed = read("a.md", f"{front}\nPreamble\n\n---\n\nEnd")

    assert parsed.text == "Preamble\n\n---\n\nEnd"
    assert (parsed.metadata["title"], parsed.metadata["day"]) == ("Ferry", "2031-03-14")


@pytest.mark.parametrize("front", ["Just a sentence.", "a: [", "day: 2031-13-45", "a: &a [*a]"])
def test_what_only_looks_like_front_matter_stays_in_the_text(front):
    assert front in read("a.md", f"---\n{front}\n---\nBody").text


def test_metadata_holds_only_what_json_can():
    parsed = read("a.md", "---\nratio: .nan\n7: !!set {b, a}\n---\nBody")

    assert (parsed.metadata["ratio"], parsed.metadata["7"]) == (None, ["a", "b"])


def test_a_heading_path_is_plain_text_and_never_a_comment_in_code():
    parsed = read("a.md", "# The *big* [`Queue<T>`](q.md)\n\n~~~sh\n# drain\n~~~\n\nEnd")

    assert block_with(parsed, "End").headings == ("The big Queue<T>",)


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("only-headers.md", {}, 4),
        ("with-formatting.md", {}, 2),
        ("simple.md", {}, 1),
        ("lists.md", {}, 2),
        ("horizontal-rules.md", {"by_rule": True}, 7),
        ("horizontal-rules.md", {}, 1),
        ("code.md", {"by_rule": True, "separate_code": True}, 5),
        ("code.md", {"by_rule": True}, 3),
        ("blockquote.md", {"separate_quotes": True}, 2),
        ("blockquote.md", {}, 1),
    ],
)
def test_markdown_is_cut_into_as_many_documents_as_spring_ai_makes(shared, name, options, count):
    assert len(read_file(shared / "spring-ai" / name, MarkdownReader(by_section=True, **options)).documents) == count
    assert len(read_file(shared / "spring-ai" / name).documents) == 1


def test_each_document_says_what_it_holds():
    reader = MarkdownReader(by_section=True, separate_code=True, separate_quotes=True)
    parsed = read("a.md", "# A\n\n## B\n\nText\n\n```sh\nls\n```\n\nUse `ls`.\n\n> Said\n\n# Last", reader)

    assert [section.metadata for section in parsed.sections] == [
        {"category": "header_2", "title": "B"},
        {"category": "code_block", "lang": "sh"},
        {"category": "code_inline"},
        {"category": "blockquote"},
        {"category": "header_1", "title": "Last"},
    ]
