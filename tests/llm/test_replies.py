import pytest

from docmill.llm.replies import BadReply, answer_in, json_in, list_in, unfenced
from docmill.readers.vision.reader import read_figures


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>cats, dogs</think>\nleave, pay", "leave, pay"),
        ("The user wants keywords.\n</think>\n\nleave, pay", "leave, pay"),
        ("[THINK]hm[/THINK]leave", "leave"),
        ("<think>a</think>It strips <think> and </think>.", "It strips <think> and </think>."),
        ("It strips <think> and </think>.", "It strips <think> and </think>."),
        ('{"tag": "</think>"}', '{"tag": "</think>"}'),
        ("I can't stress enough how often it rains.", "I can't stress enough how often it rains."),
    ],
)
def test_reasoning_is_dropped_but_a_quoted_tag_stays(reply, answer):
    assert answer_in(reply) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "<think>still going",
        "<think>done</think>",
        "I'm sorry, but I can't help with that.",
        "抱歉，我无法处理。",
    ],
)
def test_an_empty_unfinished_or_refusing_reply_is_a_failure(reply):
    with pytest.raises(BadReply):
        answer_in(reply)


@pytest.mark.parametrize(
    "reply",
    [
        '{"code": "```py\\nx\\n```"}',
        '```json\n{"code": "```py\\nx\\n```"}\n```',
        'Here it is:\n```\n{"code": "```py\\nx\\n```"}\n```\nAnything else?',
        'Sure! {"code": "```py\\nx\\n```"}',
    ],
)
def test_json_is_found_with_or_without_a_fence_and_keeps_its_backticks(reply):
    assert json_in(reply) == {"code": "```py\nx\n```"}


@pytest.mark.parametrize(
    "reply", ['{"a": 1', '{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud83d"}', '[{"a": 1}', '{"a": 1} or {"a": 2}', "no"]
)
def test_json_that_is_broken_ambiguous_or_cannot_be_stored_is_a_failure(reply):
    with pytest.raises(BadReply):
        json_in(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "sick leave, 3.5 days, 年假.",
        "sick leave，3.5 days、年假。",
        "1. sick leave\n2) 3.5 days\n3、年假",
        "1. sick leave 2. 3.5 days 3. 年假",
        "Sure, here they are:\n\n- **sick leave**: time off, when ill\n- 3.5 days\n- `年假`\n\nHope that helps!",
        "**Keywords:** sick leave; 3.5 days; Sick Leave; 年假",
        "Schlüsselwörter: sick leave, 3.5 days, 年假",
        "**Mots-clés :** sick leave, 3.5 days, 年假",
        "主题词：sick leave，3.5 days，年假",
        "关键词：sick leave，3.5 days，年假",
        "```\nsick leave\n3.5 days\n年假\n```",
        '```json\n{"keywords": ["sick leave", "3.5 days", "年假"]}\n```',
        '"sick leave", "3.5 days", "年假"\nLet me know, if you need more!',
    ],
)
def test_a_list_is_read_in_any_style(reply):
    assert list_in(reply) == ["sick leave", "3.5 days", "年假"]


def test_punctuation_within_an_item_stays():
    items = ["10,000 euros", "C++", ".NET", "std::vector", "max(a, b)", "-O2"]

    assert list_in(", ".join(items)) == items


def test_only_a_fence_around_the_whole_reply_is_taken_off():
    assert unfenced("```markdown\n# A\n```py\nx\n```\n```") == "# A\n```py\nx\n```"
    for content in ("```python\nx = 1\n```", "```\na\n```\ntext\n```\nb\n```"):
        assert unfenced(content) == content


def test_the_word_for_no_figure_is_never_indexed():
    chart = "A bar chart of the pump's flow at each speed. " * 3

    assert read_figures("There is no figure on this page. NO_FIGURE").text == ""
    assert read_figures(f"{chart}\n\n**NO_FIGURE**").text == chart.strip()
