"""A command about one session decodes no other summary, and still sees all that other logs say about it."""

import pytest

from codeagent_eval.library.index import planning
from codeagent_eval.library.views import inspection
from codeagent_eval.store import sessions
from tests.support.claude_log import simple_log
from tests.support.codex_log import CodexLog


@pytest.fixture
def indexed(cli, projects):
    for name in ("alpha", "alpha-2", "Beta", "gamma"):
        simple_log(name).write(projects)
    cli.json("sessions")
    cli.json("sessions")


@pytest.mark.parametrize(
    "command", [("analyze",), ("history",), ("trace",), ("changes",), ("review",), ("export", "--format", "atif")]
)
def test_no_other_summary_is_decoded(cli, indexed, monkeypatch, command):
    decoded, decode = set(), sessions._summary
    monkeypatch.setattr(sessions, "_summary", lambda *values: decoded.add(values[0]) or decode(*values))
    assert cli(*command, "gam").status == 0
    assert decoded == {"claude-code:gamma"}


@pytest.mark.parametrize(
    ("reference", "name"),
    [("alpha", "alpha"), ("alpha-", "alpha-2"), (" bET ", "Beta"), ("CLAUDE-code:g", "gamma")],
)
def test_a_whole_id_wins_and_case_is_ignored(cli, indexed, reference, name):
    assert cli.json("review", reference)["nativeId"] == name


@pytest.mark.parametrize("reference", ["amma", "%", " ", ""])
def test_only_the_start_of_an_id_matches(cli, indexed, reference):
    outcome = cli("review", reference)
    assert (outcome.status, "No session matches" in outcome.err) == (2, True)


def test_a_new_log_can_make_a_prefix_ambiguous(cli, indexed, home):
    CodexLog("gamut").turn("Fix the cart").write(home / ".codex")
    assert "matches 2 ids" in cli("review", "gam").err


def test_a_fuller_copy_in_a_new_log_is_used(cli, indexed, projects):
    before = cli.json("review", "claude-code:gamma")["userMessages"]
    simple_log("gamma").user("And the cart").reply("Done").write(projects.with_name("moved"))
    assert cli.json("review", "claude-code:gamma")["userMessages"] == before + 1


def test_two_sessions_take_one_scan(cli, indexed, monkeypatch):
    scans, plan = [], planning.plan
    monkeypatch.setattr(planning, "plan", lambda *given, **named: scans.append(given) or plan(*given, **named))
    assert (cli("diff", "alpha", "gamma").status, len(scans)) == (0, 1)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (("export", "gamma", "--format", "transcript"), ["gamma"]),
        (("compare", "--task", "Log in", "--session", "alpha", "--session", "gamma", "--dry-run"), ["alpha", "gamma"]),
    ],
)
def test_each_session_is_loaded_once(cli, indexed, judge, monkeypatch, command, expected):
    loaded, load = [], inspection.load
    monkeypatch.setattr(inspection, "load", lambda ref, name: loaded.append(name.partition(":")[2]) or load(ref, name))
    assert (cli(*command).status, loaded) == (0, expected)
