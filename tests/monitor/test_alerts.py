import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.alerts import AlertRaised
from codeagent_eval.core.model.events import IndexProgress
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import alerting, triage
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import ClaudeLog, usage
from tests.support.monitored import overloaded
from tests.support.troubled import failing_log, risky_log

MINUTE, HOUR = 60_000, 3_600_000
PRICES = {"dollar-model": {"input": 1_000_000, "output": 0}}


class World:
    """An agent's logs, and an app that is started anew for each scan, on a clock that the test moves."""

    def __init__(self, home, write_settings):
        self.now = round(datetime(2026, 3, 10, 9).timestamp() * 1000)
        self.logs, self._write_settings, self._settings = home / ".claude" / "projects" / "p", write_settings, {}
        self.set(prices=PRICES)

    def set(self, **settings):
        self._settings |= settings
        self._write_settings(**self._settings)

    def later(self, milliseconds=MINUTE):
        """Returns a time at which a log can start, and still end before the new present."""
        self.now += milliseconds
        return self.now - MINUTE + 1

    def spend(self, dollars, at=None, folder=None, **fields):
        at = at or self.later()
        log = ClaudeLog(f"s{at}-{dollars}", at, **fields).user("Go")
        return log.reply("Done", model="dollar-model", tokens=usage(dollars, 0)).write(folder or self.logs)

    def sessions(self, scope=None):
        return Sessions(App(AppPaths.from_environment()), scope or Scope())

    def scan(self):
        sessions, raised = self.sessions(), []
        sessions.app.bus.subscribe(AlertRaised, raised.append)
        sessions.refresh(CancelToken())
        alerting.Alerter(sessions.app).check(CancelToken())
        self.alerts = [each.alert for each in raised]
        return [each.title for each in self.alerts]


@pytest.fixture
def world(home, write_settings, monkeypatch):
    made = World(home, write_settings)
    monkeypatch.setattr(alerting, "now_ms", lambda: made.now)
    return made


def troubles(world, folder=None):
    failing_log(start=world.later()).write(folder or world.logs)
    risky_log(start=world.later()).write(folder or world.logs)
    outage(world, 9, folder)
    world.spend(50, folder=folder)


def outage(world, attempts, folder=None, replies=0):
    log = ClaudeLog(f"down{world.now}", world.later()).user("Go")
    for _ in range(replies):
        log.reply("Working")
    for n in range(1, attempts + 1):
        log.add("system", subtype="api_error", error={"status": 529}, retryAttempt=n)
    log.write(folder or world.logs)


def test_each_mark_fires_once_and_only_the_highest_of_several(world):
    world.set(budgets={"perDayUsd": 10})
    world.scan()
    for dollars, expected in ((7, []), (1, ["80%"]), (1, []), (4, ["120%"]), (9, [])):
        world.spend(dollars)
        assert [title.split()[0] for title in world.scan()] == expected
        assert world.scan() == []
    world.later(24 * HOUR)
    world.spend(10)
    assert world.scan() == ["100% of today's budget is spent"]
    assert [each.text for each in alerting.recent(world.sessions())] == [
        f"${spent}.00 of $10.00, at API list prices." for spent in (10, 13, 8)
    ]


def test_a_projects_budget_counts_what_was_spent_while_the_app_was_closed(world):
    world.set(budgets={"projects": {"shop": {"perMonthUsd": 10}, "blog": {"perMonthUsd": 10}}})
    world.scan()
    world.spend(9)
    world.spend(2, cwd="/home/dev/blog")
    world.later(72 * HOUR)
    assert world.scan() == ["80% of this month's budget for shop is spent"]


def test_a_budget_that_is_set_or_raised_is_armed(world):
    world.spend(9)
    world.scan()
    world.set(budgets={"perDayUsd": 5})
    assert (world.scan(), world.scan()) == (["120% of today's budget is spent"], [])
    world.set(budgets={"perDayUsd": 20})
    assert world.scan() == []
    world.spend(16)
    assert world.scan() == ["120% of today's budget is spent"]


def test_the_same_troubles_all_fire_when_they_are_news(world):
    world.set(budgets={"perDayUsd": 10})
    world.scan()
    troubles(world)
    world.scan()
    kinds = sorted(each.kind for each in world.alerts)
    assert kinds == ["budget", "critical", "error_rate", "failed_request", "loop"]
    assert world.scan() == []


def test_nothing_fires_for_a_first_import_even_if_it_is_stopped_and_resumed(world, monkeypatch):
    world.set(budgets={"perDayUsd": 10})
    troubles(world)
    monkeypatch.setattr("codeagent_eval.library.index.planning.BATCH_SESSIONS", 1)
    sessions, cancel = world.sessions(), CancelToken()
    sessions.app.bus.subscribe(IndexProgress, lambda _: cancel.cancel())
    with pytest.raises(Cancelled):
        sessions.refresh(cancel)
    assert 0 < len(sessions.listing().sessions) < 4
    alerting.Alerter(sessions.app).check(CancelToken(), is_partial=True)
    assert world.scan() == []
    world.spend(1)
    assert world.scan() == []


@pytest.mark.parametrize("how", ["added", "added with a budget", "copied in"])
def test_nothing_fires_for_old_sessions_that_arrive_later(world, tmp_path, how):
    world.set(budgets={"perDayUsd": 10})
    world.scan()
    troubles(world, tmp_path / "old")
    world.later(HOUR if how == "copied in" else 5 * MINUTE)
    world.spend(1)
    world.scan()
    if how == "copied in":
        (tmp_path / "old").rename(world.logs.parent / "old")
    else:
        world.set(sources=[str(tmp_path / "old")], budgets={"perDayUsd": 10 if how == "added" else 11})
    world.spend(1)
    assert (world.scan(), len(world.sessions().listing().sessions)) == ([], 6)


def test_nothing_fires_for_a_change_of_price_or_rubric(world, monkeypatch):
    world.set(budgets={"perDayUsd": 10})
    world.scan()
    world.spend(7)
    risky_log(start=world.later()).write(world.logs)
    with monkeypatch.context() as patch:
        patch.setattr("codeagent_eval.monitor.alerts._needs_inspection", lambda _: False)  # as an older rubric saw it
        patch.setattr("codeagent_eval.library.index.planning.RUBRIC_VERSIONS", {"evidence": 0})
        assert world.scan() == []
    world.set(prices={"dollar-model": {"input": 2_000_000, "output": 0}})
    assert world.scan() == []
    assert world.sessions().usage("day").totals.cost_usd > 14


def test_what_happens_while_alerts_are_off_never_fires(world):
    world.set(budgets={"perDayUsd": 10})
    world.scan()
    world.set(alerts=False)
    troubles(world)
    assert world.scan() == []
    world.set(alerts=True)
    assert world.scan() == []


def test_only_the_everyday_sessions_count(world, tmp_path):
    world.set(budgets={"perDayUsd": 10})
    world.spend(1)
    world.scan()
    troubles(world, tmp_path / "aside")
    aside = world.sessions(Scope.of((tmp_path / "aside",)))
    aside.refresh(CancelToken())
    assert world.scan() == []
    world.spend(9)
    assert (len(world.scan()), alerting.recent(aside)) == (1, [])


def test_a_high_error_rate_fires_once_for_each_spell(world):
    world.scan()
    outage(world, 4)
    assert world.scan() == []
    outage(world, 2, replies=30)
    assert world.scan() == []
    outage(world, 6)
    assert world.scan() == ["Model requests are failing"]
    assert world.alerts[0].text == "12 of 42 attempts failed in the last 15 minutes. Most common: Overloaded."
    for wait, fired in ((20, 0), (20, 0), (40, 1)):
        world.later(wait * MINUTE)
        outage(world, 5)
        assert len(world.scan()) == fired


@pytest.mark.parametrize(("failed", "passed", "fired"), [(9, 0, 0), (10, 11, 0), (10, 10, 1)])
def test_failing_tools(world, failed, passed, fired):
    world.scan()
    log = ClaudeLog("tools", world.later()).user("Go")
    for n in range(failed + passed):
        log.tool("Read", "File does not exist.", n < failed, file_path=f"/a{n}")
    log.write(world.logs)
    assert world.scan() == ["Tool calls are failing"] * fired


def test_a_live_loop_is_named_and_fires_once_however_it_grows(world):
    world.scan()
    log = failing_log(start=world.later())
    log.records.pop()
    log.write(world.logs)
    assert world.scan() == ["Loop in “Fix the cart total”"]
    (alert,) = world.alerts
    assert (alert.session_id, alert.finding.steps[0], "pytest -q" in alert.text) == ("claude-code:failing", 3, True)
    log.tool("Bash", log.records[-1]["message"]["content"][0]["content"], True, command="pytest -q").write(world.logs)
    assert world.scan() == []


def test_an_old_act_does_not_fire_when_its_session_is_resumed_or_forked(world):
    world.scan()
    log = risky_log(start=world.later())
    log.write(world.logs)
    world.later(HOUR)
    assert world.scan() == []
    log.clock = world.later()
    log.user("Thanks").reply("You are welcome.").write(world.logs)
    assert world.scan() == []
    log.clock = world.later()
    log.user("More").tool("Bash", "", command="sudo rm -rf /srv/backups").write(world.logs)
    log.fork("fork").user("Go on").write(world.logs)
    world.scan()
    assert ["/srv/backups" in each.text for each in world.alerts] == [True]


def test_a_subagents_act_is_news_long_after_it_was_delegated(world):
    world.scan()
    delegation = [{"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": "Tidy"}}]
    ClaudeLog("main", world.later()).user("Tidy up").reply(delegation).write(world.logs)
    helper = ClaudeLog("main", world.later(HOUR), agentId="h", isSidechain=True).user("Tidy")
    helper.tool("Bash", "", command="sudo rm -rf /srv/data").write(world.logs / "main" / "subagents", "agent-h.jsonl")
    assert world.scan() == ["Dangerous delete in “Tidy up”"]


def test_a_dismissed_finding_does_not_fire(world):
    world.scan()
    log = failing_log(start=world.later())
    log.tool("Bash", "", command="sudo rm -rf /srv/data").write(world.logs)
    sessions = world.sessions()
    sessions.refresh(CancelToken())
    findings = sessions.view(sessions.find("failing"), CancelToken()).analysis.rules.findings
    triage.dismiss(sessions, "claude-code:failing", [findings[0].id], True, CancelToken())
    assert (findings[0].severity, world.scan()) == ("critical", ["Loop in “Fix the cart total”"])


def test_forgetting_a_session_removes_what_its_alerts_say(world):
    world.scan()
    risky_log(start=world.later()).write(world.logs)
    assert len(world.scan()) == 1
    sessions = world.sessions()
    sessions.forget("claude-code:risky")
    assert alerting.recent(sessions) == []
    assert '"kind":"critical"' in sessions.app.paths.log.read_text()
    assert [path for path in (sessions.app.paths.library, sessions.app.paths.log) if b"/srv" in path.read_bytes()] == []
    sessions.remember_all()
    assert world.scan() == []


def test_an_idle_check_does_not_open_the_library(world, monkeypatch):
    world.spend(1)
    sessions = world.sessions()
    alerter, reviews, review = alerting.Alerter(sessions.app), [], alerting.check_alerts
    monkeypatch.setattr(alerting, "check_alerts", lambda *given: reviews.append(world.now) or review(*given))
    for _ in range(5):
        sessions.refresh(CancelToken())
        alerter.check(CancelToken())
        world.later()
    assert len(reviews) == 2  # the second sees the first one's own write


def test_a_damaged_watch_begins_again(world):
    world.scan()
    with closing(sqlite3.connect(AppPaths.from_environment().library)) as library, library:
        library.execute("UPDATE alert_watch SET data = '[]'")
    assert world.scan() == []
    risky_log(start=world.later()).write(world.logs)
    assert len(world.scan()) == 1


def test_a_log_whose_clock_is_ahead_neither_alerts_nor_hides_a_real_outage(world):
    world.set(budgets={"perDayUsd": 10})
    overloaded(failing_log("ahead", start=world.now + 8 * HOUR), 7).write(world.logs)
    world.spend(9, at=world.now + 8 * HOUR)
    assert world.scan() == []
    for _ in range(4):
        world.later(20 * MINUTE)
        assert world.scan() == []
    outage(world, 9)
    assert world.scan() == ["Model requests are failing"]


def test_failures_that_a_fork_copied_do_not_add_to_the_error_rate(world):
    world.scan()
    parent = overloaded(ClaudeLog("parent", world.later()).user("Go").reply("Done").user("More"), 3)
    parent.write(world.logs)
    parent.fork("fork").write(world.logs)
    assert world.scan() == []
