import pytest
from markdown_it import MarkdownIt

from tests.support.claude_log import ClaudeLog

REPLY = """# Done

1. **Ran** `make`
   - see [the log](http://example.test/log)

| a | b |
|---|--:|
| `x \\| y` | 2 |

![pixel](http://example.test/p.png) <img src=x> <script>x</script>
"""


@pytest.fixture(autouse=True)
def log(projects):
    output = "```\n</details><img src=x>\n" + "line\n" * 500 + "the end"
    ClaudeLog().user("Build it").tool("Bash", output, error=True, command="make <all>").reply(REPLY).write(projects)


def test_markdown_keeps_the_structure_and_loads_nothing(cli):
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


def test_the_name_of_the_output_chooses_html(cli, tmp_path):
    cli("export", "s1", "--format", "transcript", "--output", str(tmp_path / "talk.html"))
    html = (tmp_path / "talk.html").read_text(encoding="utf-8")
    assert html == cli("export", "s1", "--format", "transcript-html").out
    assert all(expected in html for expected in ("<h3>Done</h3>", '<td class="right">2</td>', "the end"))
    assert not any(element in html for element in ("<img", "<a ", "<script", "<all>"))
