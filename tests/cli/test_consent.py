"""What the user sees before the first send."""

import io

import pytest

from tests.support.claude_log import simple_log


@pytest.fixture
def flags(server, projects, monkeypatch):
    simple_log().write(projects)
    monkeypatch.setenv("MOONSHOT_API_KEY", "the-key-itself")
    return ("evaluate", "--model", "moonshot/kimi-k2.6", "--api-base", server.url, "--again")


@pytest.fixture
def type_in(monkeypatch):
    def at_a_terminal(text):
        keyboard = io.StringIO(text)
        keyboard.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", keyboard)
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)

    return at_a_terminal


def test_a_person_sees_the_destination_cost_and_text_and_can_decline(cli, flags, server, type_in):
    type_in("t\n\n")
    outcome = cli(*flags)
    assert (outcome.status, server.calls) == (1, [])
    for words in (
        f"To {server.host}: moonshot/kimi-k2.6",
        "4 calls, about $0.",
        "[1] REQUEST 1, USER:",
        "Nothing was sent.",
    ):
        assert words in outcome.err


def test_a_yes_is_remembered_and_spoils_no_json(cli, flags, server, type_in):
    type_in("Y\n")
    assert cli.json(*flags)["tier"] == "panel"
    assert "Send?" not in cli(*flags).err
    assert len(server.calls) == 8


def test_a_script_is_told_each_time_until_it_says_yes(cli, flags, server):
    told = [f"To {server.host}" in cli(*flags, *more).err for more in ([], [], ["--yes"], [])]
    assert (told, len(server.calls)) == ([True, True, True, False], 16)


def test_a_dry_run_ends_with_the_destination_and_the_cost(cli, flags, server):
    lines = cli(*flags, "--dry-run").out.splitlines()
    assert [line[:7] for line in lines[-3:]] == ["To 127.", "4 calls", "Nothing"]
    assert server.calls == []


def test_a_misspelt_address_or_budget_is_warned_of(cli, flags, write_settings):
    write_settings(judge={"baseUrl": "x", "fallback": {"model": "a/b", "api_base": "x"}}, judgeBudgets={"perDay": 1})
    assert "judge.baseUrl, judge.fallback.api_base, judgeBudgets.perDay" in cli(*flags, "--dry-run").err


def test_the_terminal_shows_remarks_with_their_steps(cli, flags):
    assert "Task analyst: It ran the tests. (step 2)" in cli(*flags).out
