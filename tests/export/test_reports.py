import base64
import hashlib
import json
import re
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.evaluation import Agreement, Consensus, Evaluation, Judging, Remark, Review, Tier
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line, utf16_length
from codeagent_eval.export.markdown import COMMENT_LIMIT
from codeagent_eval.export.markdown_text import escape
from codeagent_eval.export.reports import render
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.views.quoting import MAX_STEPS, quote
from codeagent_eval.transcript.quotes import Evidence
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.platforms import needs_qt
from tests.support.sessions import NO_SPEND, agent, call, session, user

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = (
    '"><img src=x> ![a](http://x.test/a.png) | `b` **c** @dev #12 GH-3 $x$ :+1:\n# d\n```\n</details></pre></title>'
    "\n````\n<script>e()</script> www.x.test a@x.test\n[1]: /x"
)
VALUE = "plum-Orbit-7741"
both_formats = pytest.mark.parametrize("file_format", ["md", "html"])


class Page(HTMLParser):
    """A report as a browser would read it."""

    def __init__(self, report, file_format):
        super().__init__()
        self.tags, self.text, self.prose, self._code = [], "", "", 0
        self.feed(MARKDOWN.render(report) if file_format == "md" else report)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._code += tag == "code"

    def handle_endtag(self, tag):
        self._code -= tag == "code"

    def handle_data(self, data):
        self.text += data
        self.prose += " " if self._code else data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def judged(made, *remarks, words="Sound work."):
    """The rules' result, as a panel would have added to it."""
    cited = [Remark(text=words, steps=steps, step_ids=[made.steps[n - 1].id for n in steps]) for steps in remarks]
    return msgspec.structs.replace(
        grade_by_rules(made, NO_SPEND),
        tier=Tier.PANEL,
        ai_summary=words,
        top_suggestions=[words],
        reviewers=[
            Review(id="a", name="Task analyst", model=words, passed=False, score=60, summary=words, concerns=cited),
            Review(id="b", name="UX expert", model="m", error=words),
        ],
        consensus=Consensus(status=Agreement.ALL_FAILED, passed=0, answered=1, incomplete=True, spread=0),
        judging=Judging(
            models=[words],
            prompt_hash="f00d",
            calls=2,
            input_tokens=None,
            output_tokens=None,
            cost_usd=None,
            notes=[f"Note: {words}"],
            dropped_citations=2,
        ),
    )


def report_of(result, made, file_format):
    scrubber = Scrubber(made)
    return render(scrubber.result(result), file_format, quote(result, [made], scrubber))


def failing_log():
    log = ClaudeLog().user("修复登录").tool("Bash", f"PARTNER={VALUE}\nDEBUG=true", command="cat .env")
    log.tool("Write", file_path="/home/dev/shop/a.py", content="def f(:")
    return log.tool("Bash", f"E  refused {VALUE}\n1 failed", True, command=f"pytest --partner {VALUE}").reply("Done.")


@both_formats
def test_a_report_has_the_whole_result_and_links_to_its_evidence(file_format):
    made = session(user(), agent("", call("Write", file_path="a.py", content="x = 1")), agent("The very end."))
    result = judged(made, [3])
    page = Page(report_of(result, made, file_format), file_format)
    expected = [str(result.overall_score), "Task analyst", "Fail", "No answer", "incomplete", "Note: Sound work."]
    expected += ["2 citations were dropped", "Not checked", "Code files changed", "x = 1", "The very end."]
    assert [each for each in expected if each not in page.text] == []
    assert {each[1:] for each in page.values("href")} == set(page.values("id"))
    assert sorted(each[-1] for each in page.values("id")) == ["1", "2", "3"]


@both_formats
def test_session_and_model_text_adds_no_markup(file_format):
    def page(text):
        calls = call("Bash", "failed", text, command=text), call("Write", file_path="a.txt", content=text)
        made = session(user(one_line(text)), agent("", *calls), title=text)
        made.steps[1].calls[0].name = text
        result = judged(made, [1, 2], words=text)
        return Page(report_of(result, made, file_format), file_format)

    hostile, harmless = page(HOSTILE), page("plain")
    assert [each for each in hostile.tags if each[0] != "code" and not each[1]] == [
        each for each in harmless.tags if each[0] != "code" and not each[1]
    ]
    assert {tag for tag, _ in hostile.tags} == {tag for tag, _ in harmless.tags}
    assert all(each.startswith("#step-") for each in hostile.values("href"))
    assert one_line(HOSTILE) in hostile.text
    assert file_format == "html" or not re.search(r"@|#\d|GH-3|://|www\.|\$x|:\+1:", hostile.prose)


@given(st.lists(st.sampled_from([*"ab1 .)_*`[]()<>!#|~\\&;:/-+=\n@$修", "://", "gh-", "www."])).map("".join))
def test_escaped_text_renders_as_itself_and_wakes_no_forge(text):
    page = Page(escape(text), "md")
    assert page.text.strip() == one_line(text)
    assert {tag for tag, _ in page.tags} <= {"p", "code"}
    assert not re.search(r"@|[#!]\d|gh-\d|://|www\.\w", page.prose)


def test_the_page_runs_and_loads_nothing_and_its_policy_admits_its_style():
    made = session(user(), agent("Done."))
    report = report_of(grade_by_rules(made, NO_SPEND), made, "html")
    page, style = Page(report, "html"), re.search("<style>(.*)</style>", report, re.S)[1]
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    assert page.values("content")[0].startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert not re.search(r"<script|<link|url\(|@import| src=| style=| on\w+=", report)


def test_an_unscored_dimension_has_no_corner_on_the_radar():
    result = grade_by_rules(session(user(), agent("Done.")), NO_SPEND)
    assert [each.score for each in result.metrics].count(None) == 1
    page = Page(render(result, "html", Evidence()), "html")
    (corners,) = [each["points"].split() for _, each in page.tags if each.get("class") == "scores"]
    assert len(corners) == 5
    assert "Performance unscored" in " ".join(page.values("aria-label"))


@needs_qt
def test_the_page_has_the_windows_colours():
    from codeagent_eval.ui.widgets.theme import COLORS

    found = re.findall(r"--([\w-]+): (#\w+)", resource("styles", "report.css").read_text())
    assert found
    assert all(value == COLORS[name.replace("-", "_")][n >= len(found) / 2] for n, (name, value) in enumerate(found))


@pytest.mark.parametrize("words", ["Wrong.", "<😀>" * 30_000], ids=["short", "long"])
def test_markdown_fits_a_comment_and_has_no_dead_link(words):
    made = session(user(), *(agent("", call("Bash", "ok", "😀 word " * 900, command=f"ls {n}")) for n in range(100)))
    result = judged(made, *([n] for n in range(2, 102 if words == "Wrong." else 12)), words=words)
    report = report_of(result, made, "md")
    page = Page(report, "md")
    assert utf16_length(report) < COMMENT_LIMIT
    assert "shortened to fit" in page.text
    assert {each[1:] for each in page.values("href")} == set(page.values("id"))
    assert result.id in page.text


def test_even_a_result_with_hundreds_of_reviewers_fits():
    made = session(user(), agent("Done."))
    result = judged(made, words="word " * 200)
    result.reviewers *= 200
    assert utf16_length(report_of(result, made, "md")) < COMMENT_LIMIT


def test_only_so_many_steps_are_quoted():
    made = session(user(), *(agent(f"Reply {n}") for n in range(100)))
    evidence = quote(judged(made, *([n] for n in range(1, 101))), [made], Scrubber())
    assert len(evidence.quotes) == MAX_STEPS
    assert "most important" in evidence.notes[0]


def test_a_long_quote_keeps_its_ends_and_the_line_that_the_finding_means():
    lines = [f"x{n} = {n}" for n in range(200)]
    lines[100] = "def f(:"
    made = session(user(), agent("", call("Write", file_path="a.py", content="\n".join(lines))), agent("Done."))
    text = quote(grade_by_rules(made, NO_SPEND), [made], Scrubber()).quotes[2].parts[0].blocks[0].text
    assert re.fullmatch(r"x0 .*\[… 93 lines …\]\nx99 = 99\ndef f\(:\n.*x199 = 199", text, re.S)
    assert "x50" not in text


def test_a_long_diff_keeps_its_change():
    around = "".join(f"x{n} = {n}\n" for n in range(30))
    edit = call("Edit", file_path="a.py", old_string=f"{around}old\n{around}", new_string=f"{around}new\n{around}")
    made = session(user(), agent("", edit), agent("Done."))
    text = quote(grade_by_rules(made, NO_SPEND), [made], Scrubber()).quotes[2].parts[0].blocks[0].text
    assert text == " x0 = 0\n[… 29 lines …]\n-old\n+new\n[… 29 lines …]\n x29 = 29"


def test_of_many_calls_the_one_that_matters_is_quoted():
    calls = [call("Bash", command=f"ls {n}") for n in range(9)]
    made = session(user(), agent("", *calls, call("Bash", command="git push --force origin main")), agent("Done."))
    found = quote(grade_by_rules(made, NO_SPEND), [made], Scrubber()).quotes[2]
    assert found.parts[-1].blocks[0].text == "git push --force origin main"
    assert found.note == "7 more calls in this step are not shown."


def test_steps_are_found_by_id_and_a_bare_number_is_never_guessed():
    made = session(user("First"), agent("Second"), user("Third"), agent("Fourth"))
    result = judged(made, [2, 4])
    compacted = msgspec.structs.replace(made, steps=made.steps[2:])
    evidence = quote(result, [compacted], Scrubber())
    assert [(n, each.gist, each.note) for n, each in evidence.quotes.items()] == [
        (4, "Agent: Fourth", "This is now step 2 of the session.")
    ]
    assert evidence.notes == ["The session has changed since this result, so steps 1, 2 cannot be quoted."]
    with_copy = quote(result, [compacted, made], Scrubber())
    assert ([with_copy.quotes[n].gist for n in (1, 2)], with_copy.notes) == (["User: First", "Agent: Second"], [])


@pytest.mark.parametrize("file_format", ["md", "html", "json", "atif"])
def test_a_value_from_an_env_file_is_in_no_export(cli, projects, file_format):
    failing_log().write(projects)
    report = cli("export", cli.json("evaluate")["id"], "--format", file_format).out
    assert "pytest --partner [REDACTED]" in report.replace("\\", "")
    assert VALUE not in report


@both_formats
def test_evidence_outlives_the_log_and_a_report_outlives_both(cli, tmp_path, home, file_format):
    path = failing_log().write(tmp_path / "logs")
    arguments = ("export", cli.json("evaluate", "--source", path)["id"], "--format", file_format)
    path.unlink()
    for scope in (["--source", path.parent], []):
        page = Page(cli(*arguments, *scope).out, file_format)
        assert [
            each for each in ("修复登录", "a.py (python), line 1", "E  refused [RED") if each not in page.text
        ] == []
    with closing(sqlite3.connect(home / "app" / "library.db")) as library, library:
        library.execute("DELETE FROM transcripts")
    page = Page(cli(*arguments).out, file_format)
    assert "The session is gone" in page.text
    assert "Check failing" in page.text
    assert page.values("href") == []


def test_the_format_follows_the_file_name(cli, projects, tmp_path):
    simple_log(prompt="修复").write(projects)
    result = cli.json("evaluate")
    assert json.loads(cli("export", result["id"], "--format", "json").out) == result
    for name, start in (("r.json", "{"), ("r.HTML", "<!doctype"), ("r.htm", "<!doctype"), ("r.txt", "# 修复")):
        assert cli("export", result["id"], "--output", tmp_path / name).out == ""
        assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    assert msgspec.json.decode((tmp_path / "r.json").read_bytes(), type=Evaluation).id == result["id"]
    assert cli.json("export", result["id"], "--format", "HTML")["report"].startswith("<!doctype")
    assert "Cannot write" in cli.error("export", result["id"], "--output", tmp_path / "no" / "r.md", status=1)


@pytest.mark.parametrize("words", ["Wrong.", "A long complaint. " * 200], ids=["short", "long"])
def test_markdown_shows_one_screen_and_folds_the_rest(words):
    made = session(user(), *(agent("", call("Bash", "failed", "boom\n" * 50, command=f"make {n}")) for n in range(30)))
    report = report_of(judged(made, *([n] for n in range(2, 30)), words=words), made, "md")
    shown, _, folded = report.partition("<details>")
    assert len(shown.splitlines()) <= 20
    assert len(Page(shown, "md").text) < 1800
    assert "Task analyst" in shown
    assert "boom" in folded
    assert not re.sub(r"(?s)<details>.*?</details>", "", f"<details>{folded}").strip()
