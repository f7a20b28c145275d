"""No secret of a session reaches anything that the commands send, export, draft or save."""

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.collector import Collector
from tests.support.leaks import LEAKS, SECRETS, Leak

PROJECT = "/home/dev/shop"
# Every seventh place is enough here, since the rules' own tests try them all.
SAMPLED = [*LEAKS[::7], Leak(command="cat credentials.csv", output="User name,Password\nalice,§")]


def log_of(leaks):
    """Each leak has a secret of its own, which a failing command and a reply then repeat with no name beside it."""
    shapes = [SECRETS[each] for each in ("symbols", "weak", "base62")]
    secrets = [f"{shapes[n % len(shapes)]}{n:03}" for n in range(len(leaks))]
    log = ClaudeLog().user(f"Try {secrets[-1]} on the shop")
    for number, (template, secret) in enumerate(zip(leaks, secrets, strict=True)):
        leak = template.holding(secret)
        log.user(leak.prompt)
        if leak.command:
            log.tool("Bash", leak.output, command=leak.command)
        if leak.content:
            log.tool("Write", file_path=f"{PROJECT}/notes{number}.cfg", content=leak.content)
        for _ in range(3):
            log.tool("Bash", f"Error: {secret} was rejected", True, command=f"./deploy '{secret}'")
        log.reply(f"I tried {secret}.")
    return log, [shape[:6] for shape in shapes]


@pytest.fixture
def starts(projects):
    """The first characters of the secrets, so that one which was cut short counts too."""
    log, starts = log_of(SAMPLED)
    log.write(projects)
    return starts


def assert_redacted(text, starts):
    assert "REDACTED" in text
    assert [text[max(0, at - 80) : at + 20] for start in starts if (at := text.find(start)) >= 0] == []


def test_no_judge_is_sent_one(cli, judge, starts):
    assert_redacted(cli("evaluate", "s1", "--dry-run", "--depth", "thorough").out, starts)


def test_no_result_title_or_export_holds_one(cli, starts):
    assert_redacted(cli("sessions", "--json").out, starts)
    assert_redacted(cli("analyze", "s1", "--json").out, starts)
    assert_redacted(cli("evaluate", "s1", "--tier", "rules", "--json").out, starts)
    result = cli.json("history", "s1")[0]["id"]
    for file_format in ("md", "html", "json", "atif", "transcript", "transcript-html"):
        assert_redacted(cli("export", result, "--format", file_format).out, starts)


def test_no_trace_holds_one(cli, starts):
    with Collector() as collector:
        printed = cli("trace", "s1", "--otlp", collector.url, "--content", "--json").out
    assert_redacted(printed + collector.bytes.decode(errors="replace"), starts)
    assert_redacted(cli("trace", "s1").out, starts)


def test_no_drafted_case_holds_one(cli, backend, starts):
    assert_redacted(cli("lab", "draft", "s1", "--as", "worked").out, starts)
