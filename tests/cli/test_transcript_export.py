import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.export.transcript_markdown import to_markdown
from codeagent_eval.transcript.readable import readable
from tests.support.claude_log import ClaudeLog
from tests.support.sessions import agent, session

REPLY = """# Done

1. **Ran** `make`
   - see [the log](http://example.test/log)

| a | b |
|---|--:|
| `x \\| y` | 2 |

![pixel](http://example.test/p.png) <img src=x> <script>x</script>
"""


@pytest.fixture
def log(projects):
    output = "```\n</details><img src=x>\n" + "line\n" * 500 + "the end"
    ClaudeLog().user("Build it").tool("Bash", output, error=True, command="make <all>").reply(REPLY).write(projects)


def test_markdown_keeps_the_structure_and_loads_nothing(cli, log):
    text = cli("export", "s1", "--format", "transcript").out
    html = MarkdownIt("commonmark").enable("table").render(text)
    for expected in (
        "<h2>Request 1: ",
        "<h3>Done</h3>",
        "<strong>Ran</strong> <code>make</code>",
        "<code>x | y</code>",
    ):
        assert expected in html
    assert "<li>see the log (<code>http://example.test/log</code>)</li>" in html
    assert (html.count("line\n"), html.count("</details>"), "Bash · failed" in html) == (500, 1, True)
    assert not any(element in html for element in ("<img", "<a ", "<script", "<all>"))


def test_the_name_of_the_output_chooses_html(cli, log, tmp_path):
    cli("export", "s1", "--format", "transcript", "--output", str(tmp_path / "talk.html"))
    html = (tmp_path / "talk.html").read_text(encoding="utf-8")
    assert html == cli("export", "s1", "--format", "transcript-html").out
    assert all(expected in html for expected in ("<h3>Done</h3>", '<td class="right">2</td>', "the end"))
    assert not any(element in html for element in ("<img", "<a ", "<script", "<all>"))


BLOCKS = ["\n", "\n\n", "- ", "100. ", "> ", "# ", "\n```\n", "\n|-|-|\n", "    "]
SPANS = ["<img src=x>", "![a](b)", "[a](b)", "@me", "`", "``", "**", " | ", "\\", " "]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(BLOCKS + SPANS), max_size=25))
def test_no_message_puts_an_image_or_a_link_in_the_markdown(pieces):
    text = to_markdown(readable(session(agent("".join(pieces))), "Title", [], Scrubber()))
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "<img" not in html
    assert "<a " not in html
