import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.query.citations import CitationFilter, checked


def streamed(text, size):
    citations = CitationFilter({1, 2, 3})
    pieces = [citations.feed(text[at : at + size]) for at in range(0, len(text), size)]
    return "".join(pieces) + citations.feed("", last=True)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Yes [1]. No [9].", "Yes [1]. No."),
        ("Both [1, 9] and [2-7][0].", "Both [1] and [2][3]."),
        ("十五天【2】，不是十天［8］。", "十五天[2]，不是十天。"),
        ("See [Passage 3], [source 12] and [^7].", "See [3], and."),
        ("Yes [1, page 2], no [9, p. 4] and 【9†pump.pdf】.", "Yes [1], no and."),
        ("Yes ［1†a.pdf］ [2], no [9†b[old.pdf].", "Yes [1] [2], no."),
        ("Read argv[0], a share in [0, 1] or a digit [0-9] [2].", None),
        ("Odd [[9]9]!", "Odd!"),
        ("A stray ` mark [9]", "A stray ` mark"),
        ("Use `rows[9]` [1] since [2019], [a link](x).", None),
        ("Run:\n```\nx = [7, 8]\n```\nDone [2].", None),
    ],
)
@pytest.mark.parametrize("size", [1, 3, 100])
def test_only_citations_of_retrieved_passages_are_shown(text, shown, size):
    assert streamed(text, size) == checked(text, {1, 2, 3}, set()) == (shown or text)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(["[", "]", "1", "9", ", ", " ", "a", ".", "\n", "[9]", "0", "p", "†", "【", "】"])),
    st.integers(1, 4),
)
def test_the_stream_shows_the_final_text_wherever_it_is_cut(pieces, size):
    text = "A" + "".join(pieces)

    assert streamed(text, size).strip() == checked(text, {1, 2, 3}, set()).strip()
    assert "[9]" not in streamed(text, size)
