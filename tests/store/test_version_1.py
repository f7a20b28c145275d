"""A library that the first release made must open for ever. Never make `version_1` again to get these to pass."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import SpendLimits
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.monitor.errors import ErrorSource, errors_report
from codeagent_eval.monitor.selection import Selection
from codeagent_eval.monitor.spend import spend_report
from codeagent_eval.service import alerting, bulk
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import case_list, runs
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store import alerts, database, forgetting, jobs, model_calls
from codeagent_eval.store.migrations import APPLICATION_ID, MIGRATIONS

RELEASED = Path(__file__).with_name("version_1")


@pytest.fixture(autouse=True)
def library(home):
    return shutil.copytree(RELEASED, home / "app") / "library.db"


@pytest.fixture
def sessions():
    return Sessions(App(AppPaths.from_environment()), Scope())


def rows(path, query):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(query).fetchall()


def picked(found, *keys):
    return [tuple(each[key] for key in keys) for each in found]


def test_it_has_a_row_in_every_table(library):
    tables = [name for (name,) in rows(library, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    assert len(tables) == 26
    assert [name for name in tables if not rows(library, f"SELECT 1 FROM {name}")] == []


def test_the_first_step_still_makes_its_schema(library, tmp_path):
    for statement in MIGRATIONS[0]:
        rows(tmp_path / "new.db", statement)
    settling = "('usage_by_request', 'title_links_by_anchor')"
    query = f"SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT IN {settling} ORDER BY name"
    released, made = ([sql.split() for (sql,) in rows(each, query)] for each in (library, tmp_path / "new.db"))
    assert made == released
    assert rows(library, "SELECT * FROM pragma_application_id, pragma_user_version") == [(APPLICATION_ID, 1)]


def test_settings(sessions):
    settings = sessions.app.settings
    assert (settings.sources, settings.theme, sessions.app.settings_warning) == (("/invented/logs",), "dark", None)
    assert (settings.judge.model, settings.judge.reviewers["ux_expert"].model) == ("openai/judge", "openai/coder")
    assert (settings.budgets.per_month_usd, settings.budgets.projects) == (1, {"shop": SpendLimits(per_day_usd=500)})


def test_sessions_whose_logs_are_gone(cli):
    found = cli.sessions()
    assert {key: (each["title"], each["tokens"]["input"], each["costUsd"]) for key, each in found.items()} == {
        "dear": ("Go", 110_010, 1.1011),
        "risky": ("Free some space", 30, 0.0018),
        "hosted": ("Title of hosted", 2000, 0.04),
        "fork": ("Login repaired", 10, 0.0006),
        "failing": ("Fix the cart total", 50, 0.003),
        "good": ("Login repaired", 40, 0.0024),
        "t1": ("List the files", 100, 0.002),
        "torn": ("你好", 10, 0.0006),
        "broken": ("Add a helper", 20, 0.0012),
    }
    assert found["torn"]["warnings"][0].startswith("Skipped line 5 of torn.jsonl:")
    assert picked([cli.json("usage")["totals"]], "requests", "costUsd") == [(21, 1.1527)]


def test_what_the_user_said_of_them(cli, library):
    found = cli.sessions()
    assert {key: each["mark"] for key, each in found.items() if each["mark"]} == {
        "failing": {"verdict": "failed", "note": "总数还是错的"},
        "good": {"verdict": "worked", "note": ""},
    }
    assert [key for key, each in found.items() if each["reviewed"]] == ["risky"]
    findings = cli.json("analyze", "failing")["findings"]  # of the transcript that was kept
    assert picked(findings, "kind", "dismissed") == [("loop", True), ("failing_check", False)]
    with database.reading(library) as store:
        assert forgetting.forgotten_ids(store) == {"claude-code:private"}


def test_its_sessions_gain_their_repository(cli, library):
    worktree = "/home/dev/shop/.claude/worktrees/otter"
    rows(
        library,
        f"UPDATE sessions SET summary = json_set(summary, '$.project', '{worktree}') WHERE summary LIKE '%\"dear\"%'",
    )
    found = cli.sessions()
    assert found["dear"]["project"] == worktree
    assert found["dear"]["repository"] == found["good"]["repository"] == "/home/dev/shop"


def test_the_monitors_figures(sessions):
    monitor = Monitor(sessions)
    spend, _ = monitor.ask(Selection(), lambda cut: spend_report(cut, "agent", "cost"))
    assert spend.total.top_step_usd == pytest.approx(1.1005)
    assert [(each.agent, each.reading.used_percent) for each in spend.limits] == [("codex", 42)]
    errors, _ = monitor.ask(Selection(), lambda cut: errors_report(cut, ErrorSource.ALL, False))
    assert {kind.name: tally.errors for kind, tally in errors.by_class} == {"COMMAND": 3, "OVERLOAD": 2}


def test_results_of_every_tier(cli):
    results = [each for name in ("failing", "broken", "good", "hosted") for each in cli.json("history", name)]
    assert picked(results, "tier", "rubric", "overallScore", "grade", "aiSummary") == [
        ("rules", "evidence", 69, "C", None),
        ("panel", "evidence", 54, "D", "Task analyst: Sound work."),
        ("single", "evidence", 70, "B", "Fair work."),
        ("rules", "classic", 91, "A", None),
        ("host", None, 77, "B", "不错"),
    ]
    _, panel, single, *_ = results
    assert picked(panel["reviewers"], "score", "passed") == [(40, False), (60, True), (90, True), (None, None)]
    assert picked([panel["judging"]], "calls", "costUsd") == [(4, 0.06)]
    assert single["fallbacks"][0]["reason"] == "The reply was not JSON. A second try was no better. Try another model."
    assert picked(single["codeCheck"], "path", "line", "message") == [("helper.py", 1, "missing “)”")]
    assert "FAILED tests/test_cart.py::test_total" in cli("export", panel["id"], "--format", "md").out


def test_its_results_and_alerts_are_shown_in_another_language(sessions):
    english = sessions.history("broken")[0].fallbacks, alerting.recent(sessions)
    use_language("zh-CN")
    assert "reply" not in sessions.history("broken")[0].fallbacks[0].reason
    assert [each.text for each in alerting.recent(sessions) if "attempts failed" in each.text] == []
    assert {each.title for each in english[1]}.isdisjoint(each.title for each in alerting.recent(sessions))


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE evaluations SET wordings = '{'",
        "UPDATE evaluations SET wordings = replace(wordings, '{problem}', '{renamed}')",
        """UPDATE evaluations SET data = replace(data, '"cause":"missing"', '"cause":"renamed"')""",
        "UPDATE alerts SET data = json_set(data, '$.wordings', 7) WHERE data NOT NULL",
    ],
)
def test_what_cannot_be_worded_again_is_shown_as_it_was_stored(sessions, library, change):
    def shown():
        (result,) = sessions.history("broken")
        messages = [each.message for each in (*result.findings, *result.code_check)]
        return result.fallbacks, messages, [each.title for each in alerting.recent(sessions)]

    before = shown()
    rows(library, change)
    assert shown() == before


def test_alerts_and_the_queue(sessions, library):
    assert sorted(each.title for each in alerting.recent(sessions)) == [
        "100% of this month's budget is spent",
        "Dangerous delete in “Free some space”",
        "Model requests are failing",
    ]
    assert {order.tiers: ids for order, ids in bulk.waiting(sessions).items()} == {
        (Tier.PANEL, Tier.SINGLE): ["claude-code:good"]
    }
    with database.reading(library) as store:
        assert alerts.watch(store).budgets == ["month:1:", "day:500:shop"]


def test_our_own_use_of_models(sessions, library):
    key = rows(library, "SELECT key FROM answers WHERE session_ids LIKE '%broken%'")[0][0]
    with database.reading(library) as store:
        assert json.loads(model_calls.answer(store, key, 0)[0])["summary"] == "Fair work."
        assert model_calls.spent_since(store, 0) == pytest.approx(0.48)
        assert [f"http://{each}/v1" for each in model_calls.approved_hosts(store)] == [
            sessions.app.settings.judge.api_base
        ]
    kinds = rows(
        library, "SELECT kind, count(*) FROM session_events WHERE session_id = 'claude-code:broken' GROUP BY 1"
    )
    assert kinds == [("judge_call", 9), ("retry", 4), ("tier_fallback", 1)]


def test_lab_runs_of_every_kind(cli):
    listed = cli.json("lab", "runs")
    assert picked(listed, "name", "kind", "state", "done", "passed") == [
        ("Baseline", "workflow", "finished", 1, 0),
        ("Workflow", "workflow", "finished", 1, 1),
        ("Agent", "case", "finished", 1, 0),
        ("Replay", "case", "finished", 1, 1),
        ("Case", "case", "finished", 1, 1),
        ("Paused", "code", "paused", 1, 1),
        ("Answers", "code", "finished", 2, 1),
        ("Code", "code", "finished", 2, 1),
    ]
    first = {each["name"]: cli.json("lab", "export", each["id"])["trials"][0] for each in listed}
    scores = [("CODE", 100), ("CODE", 100), ("PROMPT", 80), ("REGEX", 100), ("HUMAN", 70)]
    assert picked(first["Code"]["scores"], "type", "value") == scores
    assert first["Answers"]["answer"] == "def plus(x):\n    return x + 1\n"
    assert picked(first["Case"]["changes"], "path", "added") == [("config/db.yaml", 1)]
    assert picked(first["Replay"]["steps"], "tool") == [("Read",), ("Edit",)]
    assert first["Agent"]["checks"][1]["found"] == "No tool was called."
    assert picked([first["Workflow"]], "score", "turns", "costUsd") == [(88.37, 4, 0.08)]
    assert first["Baseline"]["flaw"] == "missing_step"


def test_a_paused_run_keeps_its_job_and_the_reply_that_was_paid_for(cli, sessions, library):
    run_id = next(each["id"] for each in cli.json("lab", "runs") if each["name"] == "Paused")
    _, whole, _ = runs.one_trial(runs.find(sessions.app, run_id), 1)
    assert [msgspec.to_builtins(each.completion.tokens)["input"] for each in whole.replies] == [1000]
    with database.reading(library) as store:
        assert [(job.subject, job.is_open) for job in jobs.of_queue(store, f"lab {run_id}")] == [
            ("1", False),
            ("2", True),
        ]


def test_the_labs_evaluators_cases_and_sessions(cli, sessions):
    saved = picked(cli.json("lab", "evaluators"), "name", "type")
    assert saved == [("Judged", "PROMPT"), ("Read", "HUMAN"), ("Returns", "REGEX"), ("Runs", "CODE")]
    assert [each.case.id for each in case_list.list_cases(sessions.app) if each.origin is case_list.CaseOrigin.OWN] == [
        "timeout"
    ]
    trials = picked(cli.json("sessions", "--lab"), "title", "toolCalls")
    assert (len(trials), trials[3]) == (7, ("timeout · openai/coder", 2))


@pytest.mark.parametrize(
    ("owner", "version", "words"),
    [
        (0, 1, "before the first release"),
        (0, 5, "before the first release"),
        (0, 0, "by another program"),
        (7, 1, "by another program"),
        (APPLICATION_ID, len(MIGRATIONS) + 1, "by a newer"),
    ],
)
def test_any_other_file_is_refused_and_left_as_it_was(cli, library, owner, version, words):
    for pragma in ("journal_mode = delete", f"application_id = {owner}", f"user_version = {version}"):
        rows(library, f"PRAGMA {pragma}")
    before = library.read_bytes()
    assert words in cli.error("sessions")
    assert library.read_bytes() == before
