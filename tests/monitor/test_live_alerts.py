import pytest

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.alerts import AlertRaised
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import alerting
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import ClaudeLog
from tests.support.troubled import FAILURE


@pytest.fixture
def scan(home):
    def scan(log=None, launched_at=0):
        """Writes the log, and returns the titles of the alerts that a newly started app raises."""
        if log:
            log.write(home / ".claude" / "projects" / "shop")
        app, raised = App(AppPaths.from_environment()), []
        app.bus.subscribe(AlertRaised, raised.append)
        Sessions(app, Scope()).refresh(CancelToken())
        alerting.Alerter(app, launched_at).check(CancelToken())
        return [event.alert.title for event in raised]

    return scan


def red(log):
    log.user("Fix the cart").tool("Edit", file_path="/home/dev/shop/cart.py", old_string="a", new_string="b")
    return log.tool("Bash", FAILURE, True, command="pytest -q")


def say(log, text, stop_reason="end_turn"):
    log.reply(text).records[-1]["message"]["stop_reason"] = stop_reason
    return log


def test_each_request_alerts_once_and_only_when_it_has_ended(scan):
    scan()
    log = red(ClaudeLog("s", now_ms()))
    assert scan(log) == scan(say(log, "Let me look.", "tool_use")) == []
    assert scan(say(log, "I changed the total.")) == ["Check failing in “Fix the cart”"]
    assert scan() == scan(say(log, "All tests pass.")) == []
    assert scan(say(log.user("Why?"), "The total is off.")) == []
    assert scan(say(red(log), "All tests pass.")) == ["False claim in “Fix the cart”"]


def test_a_question_in_the_middle_of_the_work_is_no_ending(scan):
    scan()
    question = [{"type": "tool_use", "id": "q", "name": "AskUserQuestion", "input": {}}]
    assert scan(say(red(ClaudeLog("s", now_ms())), question)) == []


def test_a_log_that_marks_no_end_of_turn_must_first_go_quiet(home, scan, monkeypatch):
    scan()
    assert scan(red(ClaudeLog("s", now_ms())).reply("I changed the total.")) == []
    app, raised = App(AppPaths.from_environment()), []
    app.bus.subscribe(AlertRaised, raised.append)
    alerter = alerting.Alerter(app)
    alerter.check(CancelToken())
    due_at = alerter.look_again_at
    monkeypatch.setattr(alerting, "now_ms", lambda: due_at)
    alerter.check(CancelToken())
    assert ([event.alert.kind for event in raised], alerter.look_again_at) == (["failed_request"], None)


def test_history_and_the_switch_keep_it_silent(scan, write_settings):
    scan()
    assert scan(say(red(ClaudeLog("old", now_ms() - 3_600_000)), "All tests pass.")) == []
    write_settings(alerts=False)
    assert scan(say(red(ClaudeLog("new", now_ms())), "All tests pass.")) == []


def test_a_wait_is_told_once_if_asked_for_and_not_at_launch(scan, write_settings):
    scan()
    log = say(ClaudeLog("s", now_ms()).user("Use password=Zq8rT2vLx91mKp4w"), "Which host?")
    assert scan(log) == []
    write_settings(notifyWhenWaiting=True)
    assert scan(launched_at=log.clock + 1) == []
    told = ["Waiting for you: “Use password=[REDACTED]”"]
    assert scan(say(log.user("db1"), "Which port?")) == told
    assert scan() == scan(log.add("system", subtype="turn_duration")) == []
    assert scan(say(log.user("5432"), "Which user?")) == told
