import pytest

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.alerts import Alert, AlertKind, AlertRaised
from codeagent_eval.service import alerting
from tests.support.claude_log import ClaudeLog, simple_log


@pytest.fixture
def logs(home):
    return home / ".claude" / "projects" / "shop"


@pytest.fixture
def ui(start, logs):
    simple_log().write(logs)
    return start()


def raise_alerts(ui, count):
    for n in range(count):
        alert = Alert(key=str(n), kind=AlertKind.BUDGET, timestamp=0, title=f"<b>Alert {n}", text="Spent.")
        ui.app.bus.publish(AlertRaised(alert))


def toast(ui):
    return ui.window.toast.message.text() if ui.window.toast.isVisible() else ""


def test_a_live_act_reaches_the_window_and_leads_to_its_step(ui, logs):
    log = ClaudeLog("risky", now_ms()).user("Free some space").tool("Bash", command="df -h")
    log.tool("Bash", "", command="sudo rm -rf /srv/data").write(logs)
    ui.wait(lambda: "Dangerous delete in “Free some space”" in toast(ui))
    (alert,) = alerting.recent(ui.session_state.sessions)
    ui.window.commands.run("demo")
    ui.settle()
    ui.app.bus.publish(AlertRaised(alert))  # as if its turn came only now
    ui.desktop.alerts.display_timer.start(0)
    ui.wait(ui.window.toast.details.isVisible)
    ui.click(ui.window.toast.details)
    ui.wait(lambda: ui.window.navigator.followed)
    ui.settle()
    assert (ui.session_state.selected.native_id, ui.window.navigator.followed.steps) == ("risky", [3])


def test_several_take_turns_and_a_budgets_leads_to_the_monitor(ui):
    raise_alerts(ui, 3)
    ui.wait(lambda: toast(ui) == "<b>Alert 0. Spent.")
    ui.desktop.alerts.display_timer.start(0)
    ui.wait(lambda: "Alert 1" in toast(ui))
    ui.click(ui.window.toast.details)
    ui.wait(lambda: "Alert 2" in toast(ui))
    ui.wait(lambda: ui.window.monitor.board)
    assert ui.window.monitor.board.view is ui.window.monitor.board.views["budgets"]
    assert ui.window.monitor.isVisible()


def test_critical_ones_go_first_in_their_own_order(ui):
    raise_alerts(ui, 1)
    for title in ("First harm", "Second harm"):
        ui.app.bus.publish(AlertRaised(Alert(key=title, kind=AlertKind.CRITICAL, timestamp=0, title=title, text="")))
    for title in ("First harm", "Second harm", "Alert 0"):
        ui.desktop.alerts.display_timer.start(0)
        ui.wait(lambda title=title: title in toast(ui))
    assert toast(ui) == "<b>Alert 0. Spent."


def test_a_flood_is_one_message_that_waits_for_a_minimised_window(ui):
    ui.window.showMinimized()
    raise_alerts(ui, 7)
    ui.wait(lambda: ui.desktop.alerts.display_timer.interval() > 0)
    assert ui.window.toast.message.text() == ""
    ui.window.bring_forward()
    ui.desktop.alerts.display_timer.start(0)
    ui.wait(lambda: toast(ui).startswith("7 alerts"))
