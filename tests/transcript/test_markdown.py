import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.transcript.markdown import rendered
from codeagent_eval.transcript.outline import Item
from codeagent_eval.transcript.passages import Container, Emphasis, Run
from codeagent_eval.transcript.quotes import Style


def shown(text):
    return rendered(Item(1, StepKind.REPLY, text=text))


def test_emphasis_code_and_links_become_runs():
    (heading, paragraph) = shown("## Plan\n**Run *it*** with `ls` in [the app](app.py:3)")
    assert (heading.text, heading.shape.heading_level) == ("Plan", 2)
    assert paragraph.runs[0] == (
        Run("Run ", Emphasis.BOLD),
        Run("it", Emphasis.BOLD | Emphasis.ITALIC),
        Run(" with "),
        Run("ls", Emphasis.CODE),
        Run(" in "),
        Run("the app", link="app.py:3"),
    )


def test_bold_needs_no_space_beside_chinese_punctuation():
    (paragraph,) = shown("**注意：**请看**“总价”**一栏")
    assert [run.text for run in paragraph.runs[0] if run.emphasis] == ["注意：", "“总价”"]


def test_an_automatic_message_is_rendered_and_an_error_is_not():
    texts = [rendered(Item(1, kind, text="**a**"))[0].text for kind in (StepKind.HARNESS, StepKind.ERROR)]
    assert texts == ["a", "**a**"]


def test_lists_nest_and_keep_their_numbers():
    found = shown("2. Two\n   - [x] inner\n   ```py\n   x = 1\n   ```\n5. Five\n\n> 1. a\n> 1. b")
    assert [(each.shape.marker, len(each.shape.containers), each.text) for each in found] == [
        ("2.", 1, "Two"), ("☑", 2, "inner"), ("", 1, "x = 1"), ("5.", 1, "Five"), ("1.", 2, "a"), ("2.", 2, "b")
    ]  # fmt: skip
    assert (found[2].style, found[2].language, found[4].shape.containers[0]) == (Style.CODE, "py", Container.QUOTE)


def test_a_table_has_cells_unless_that_would_lose_some():
    (table,) = shown("| a | b |\n|---|--:|\n| `x` | |")
    assert (table.shape.columns, table.cells_of(1)) == (("left", "right"), [[Run("x", Emphasis.CODE)], []])
    (ragged,) = shown("| a | b |\n|---|---|\n| `ls | wc` | counts |")
    assert (ragged.style, ragged.lines[-1]) == (Style.CODE, "| `ls | wc` | counts |")


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> &lt; ![a](x.png)",
        "see pkg/__init__.py and snake_case_name",
        r"C:\dev\.config\(x)",
        "make \\\nall",
        "Traceback:\n  File a.py\n    raise Error",
        "[1]: a.py",
        "title\n=====",
        ">" * 60 + " deep",
    ],
)
def test_pasted_text_is_shown_as_it_was_written(text):
    assert [each.text for each in shown(text)] == [text]


PIECES = ["\n", "\n\n", "- ", "1. ", "> ", "# ", "**", "*", "`", "\n```\n", " | ", "\n|-|-|\n", "    ", "[", "]", "\t"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, *[" word "] * 6]), max_size=30))
def test_no_word_is_lost(pieces):
    text = "".join(pieces)
    found = shown(text)
    # The words after an opening fence are its language, which is not shown.
    if not re.search(r"```.*word", text):
        assert sum(each.text.count("word") for each in found) == text.count("word")
    for table in (each for each in found if each.shape.columns):
        assert {len(table.cells_of(line)) for line in range(len(table.lines))} == {len(table.shape.columns)}
