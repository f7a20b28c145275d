import json

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from codeagent_eval.core.text import one_line
from codeagent_eval.export.markdown import escape
from tests.support.claude_log import simple_log
from tests.support.model_server import review

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "<img src=x> ![a](http://x.test/a.png) | `b` **c**\n# d"


def test_markdown_has_the_whole_result_and_no_markup_of_the_sessions(cli, judge, projects):
    simple_log(prompt=HOSTILE).tool("Write", file_path="a.py", content="def f(:").write(projects)
    judge.script_reviewers(review(60, False, summary=HOSTILE, concerns=[HOSTILE]), review(), review(), "nonsense")
    result = cli.json("evaluate")
    page = MARKDOWN.render(cli("export", result["id"], "--format", "md").out)
    for part in (
        f"{result['overallScore']}/100",
        "Task analyst: Fail, 60",
        "UX expert: No answer",
        "a.py (python), line 1",
        "incomplete",
    ):
        assert part in page
    assert page.count("<h1>") == 1
    assert not [tag for tag in ("<img", "<a ", "<strong>c") if tag in page]


def test_json_is_the_result(cli, projects, tmp_path):
    simple_log(prompt="修复").write(projects)
    result = cli.json("evaluate")
    assert json.loads(cli("export", result["id"], "--format", "json").out) == result
    assert cli("export", result["id"], "--output", tmp_path / "r.json").out == ""
    assert json.loads((tmp_path / "r.json").read_text(encoding="utf-8")) == result
    assert "Cannot write" in cli.error("export", result["id"], "--output", tmp_path / "no" / "r.md", status=1)


@given(st.text("ab1 .)_*`[]()<>!#|~\\&;:/-+=\n", min_size=1).filter(str.strip))
def test_escaped_text_renders_as_itself(text):
    _, inline, _ = MARKDOWN.parse(escape(text))
    assert [(token.type, token.content) for token in inline.children] == [("text", one_line(text))]
