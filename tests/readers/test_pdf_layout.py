import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pdfs import PROSE, blocks, grid, lines, pdf, read, table, text

HEADER = ("Port", "Boats", "Fees")
PORTS = [("Dover", "12", "340"), ("Calais", "7", "1,200"), ("Ostend", "31", "95"), ("Hull", "4", "18")]
NAMES = ["Ropes", "Sails", "Anchors", "Charts"]


def rows(markdown):
    return [
        tuple(cell.strip() for cell in line.split("|")[1:-1]) for line in markdown.splitlines() if "---" not in line
    ]


def test_headings_lists_and_code_keep_their_kind_page_and_box():
    content = (
        text("Night watch", size=20, font="B")
        + lines(PROSE, y=130)
        + lines(["• Trim the wick", "• Wind the clock"], y=175)
        + text("for lamp in lamps:", y=220, font="M")
        + text("light(lamp)", x=98.4, y=234, font="M")
        + lines(PROSE, y=265)
    )

    parsed = read(pdf(content))

    assert parsed.text.split("\n\n") == [
        "# Night watch",
        " ".join(PROSE),
        "- Trim the wick\n- Wind the clock",
        "```\nfor lamp in lamps:\n    light(lamp)\n```",
        " ".join(PROSE),
    ]
    assert [block.kind for block in parsed.blocks][:5] == ["heading", "paragraph", "list_item", "list_item", "code"]
    assert {(block.page, block.headings) for block in parsed.blocks} == {(1, ("Night watch",))}
    assert parsed.blocks[0].box == pytest.approx((72 / 612, 82 / 792, 186 / 612, 104 / 792), abs=0.01)


def test_the_box_of_sideways_text_is_where_it_is_shown():
    parsed = read(pdf(text(PROSE[0], x=100, y=700, matrix="0 1 -1 0")))

    assert parsed.text == PROSE[0]
    assert parsed.blocks[0].box == pytest.approx((90 / 612, 320 / 792, 102 / 612, 700 / 792), abs=0.02)


def test_a_stamp_up_the_margin_does_not_break_a_sentence():
    parsed = read(pdf(lines(PROSE * 4) + text("Received 4 May", x=40, y=190, matrix="0 1 -1 0")))

    assert " ".join(PROSE * 4) in parsed.text
    assert "Received 4 May" in blocks(parsed)


def test_running_headers_and_page_numbers_are_removed():
    pages = [
        text("Harbour handbook", y=40, size=9) + lines([*PROSE, f"{name} matter."]) + text(f"Page {n} of 4", y=760)
        for n, name in enumerate(NAMES, 1)
    ]

    assert not re.search("handbook|Page", read(pdf(*pages)).text)
    assert read(pdf(*pages), keep_headers_footers=True).text.count("Harbour handbook") == 4


def test_a_browser_s_header_close_above_a_long_table_is_removed():
    header = text("4 May, 10:15", y=24, size=8) + text("Port list", x=300, y=24, size=8)
    bodies = [[(f"{port} {name}", *rest) for port, *rest in PORTS] for name in NAMES]

    parsed = read(pdf(*(header + table([HEADER, *body], y=38) for body in bodies)))

    assert rows(parsed.text) == [HEADER, *(row for body in bodies for row in body)]


def test_a_header_whose_title_changes_is_known_by_its_page_number():
    pages = [text(name, y=40) + text(str(n), x=530, y=40) + lines(PROSE) for n, name in enumerate(NAMES, 17)]

    assert blocks(read(pdf(*pages))) == [" ".join(PROSE)] * 4


def test_numbered_titles_that_keep_step_with_the_pages_are_kept():
    titles = [text(str(n), y=70, font="B") + text(name, x=100, y=70, font="B") for n, name in enumerate(NAMES, 1)]

    parsed = read(pdf(*(title + lines(PROSE) for title in titles)))

    assert blocks(parsed, "heading") == ["# 1 Ropes", "# 2 Sails", "# 3 Anchors", "# 4 Charts"]


def test_the_letterhead_of_two_sheets_is_kept_once():
    assert read(pdf(*[text("Gull & Tern Ltd", y=40) + lines(PROSE)] * 2)).text.count("Gull & Tern") == 1


def test_first_lines_that_differ_only_in_a_number_are_kept():
    pages = [text(f"Invoice {number}", y=60) + lines(PROSE) for number in range(1001, 1005)]

    assert re.findall(r"Invoice (\d+)", read(pdf(*pages)).text) == ["1001", "1002", "1003", "1004"]


def test_dot_leaders_are_left_out_and_entries_keep_their_numbers():
    entries = "".join(
        text(name, y=100 + 16 * n) + text(". " * 55, x=130, y=100 + 16 * n) + text(str(7 * n), x=480, y=100 + 16 * n)
        for n, name in enumerate(NAMES, 1)
    )

    assert blocks(read(pdf(entries))) == ["Ropes 7", "Sails 14", "Anchors 21", "Charts 28"]


def test_a_table_without_rules_has_its_header_and_rows():
    parsed = read(pdf(lines(PROSE) + table([HEADER, *PORTS]) + lines(PROSE, y=320)))

    assert [block.kind for block in parsed.blocks] == ["paragraph", "table", "paragraph"]
    assert rows(blocks(parsed)[1]) == [HEADER, *PORTS]


def test_lines_within_a_ruled_cell_are_one_cell():
    cells = [("Port of", "Rule", "Since"), ("entry", "", ""), ("Dover", "Boats must report", "1990")]
    cells += [("", "To the tower", ""), ("Hull", "None", "2004")]

    parsed = read(pdf(table(cells) + grid((66, 244, 374, 480), (186, 223, 259, 278))))

    assert rows(parsed.text) == [
        ("Port of entry", "Rule", "Since"),
        ("Dover", "Boats must report To the tower", "1990"),
        ("Hull", "None", "2004"),
    ]


def test_accounts_keep_currency_signs_with_figures_and_years_with_their_title():
    xs = (72, 330, 370, 430, 470)
    body = [("", "", "2021", "", "2022"), ("Mooring fees", "$", "1,200", "$", "1,350"), ("Expenses:", "", "", "", "")]
    body += [("Dredging", "", "(300)", "", "(410)"), ("Net income", "$", "900", "$", "940")]
    title = text("Year ended in March", x=365, y=182) + "330 606 m 500 606 l S\n"

    assert rows(read(pdf(lines(PROSE) + title + table(body, xs))).text.split("\n\n")[1]) == [
        ("", "Year ended in March 2021", "Year ended in March 2022"),
        ("Mooring fees", "$1,200", "$1,350"),
        ("Expenses:", "", ""),
        ("Dredging", "(300)", "(410)"),
        ("Net income", "$900", "$940"),
    ]


@pytest.mark.parametrize("repeated", [[], [HEADER]])
def test_a_table_that_runs_over_pages_is_one_table(repeated):
    more = [(f"New {port}", boats, fees) for port, boats, fees in PORTS]
    first = table([HEADER, *PORTS], y=630) + text("1", x=300, y=760)

    parsed = read(pdf(first, table([*repeated, *more], y=80) + text("2", x=300, y=760)))

    assert rows(parsed.text) == [HEADER, *PORTS, *more]
    assert [(block.page, block.continues) for block in parsed.blocks] == [(1, False), (2, True)]


def test_a_table_with_another_header_on_the_next_page_is_its_own():
    other = [("Ship", "Crew", "Tons"), *PORTS]

    parsed = read(pdf(table([HEADER, *PORTS], y=630), table(other, y=80)))

    assert [rows(block) for block in blocks(parsed)] == [[HEADER, *PORTS], other]
    assert not parsed.blocks[1].continues


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 5), st.integers(0, 14)),
        st.tuples(
            st.sampled_from(["w{}", "Word{}", "{}", "$ {}", "a{} b"]), st.sampled_from("RRBM"), st.integers(8, 13)
        ),
        min_size=1,
        max_size=60,
    ),
    st.booleans(),
)
def test_no_arrangement_of_a_page_loses_text(cells, ruled):
    content = grid(range(60, 601, 90), range(86, 330, 32)) if ruled else ""
    for number, ((column, row), (pattern, font, size)) in enumerate(cells.items(), 100):
        content += text(pattern.format(number), 66 + 90 * column, 100 + 16 * row, size, font)

    assert set(re.findall(r"\d{3}", read(pdf(content)).text)) == {str(100 + n) for n in range(len(cells))}


def test_tables_of_real_pages_keep_their_columns(shared):
    parsed = read((shared / "retrieval-finance/docs/AMAZON_2019_10K.pdf").read_bytes(), pages=["39"])

    assert ("Comprehensive income", "$3,534", "$9,526", "$11,637") in rows(blocks(parsed, "table")[0])
