import json
from datetime import date, timedelta

import pytest

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.events import SourceChanged
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.library.index import watching
from codeagent_eval.service import alerting
from codeagent_eval.ui.app import tray as tray_module
from codeagent_eval.ui.app.tray import Tray
from codeagent_eval.ui.shared.status_icons import row_icon
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog
from tests.support.host_db import HostDb
from tests.support.troubled import failing_log


@pytest.fixture
def logs(home):
    return home / ".claude" / "projects" / "shop"


@pytest.fixture
def no_events(monkeypatch):
    """Watches no folder, so that the system reports nothing, as macOS does for a file that is held open."""
    monkeypatch.setattr(watching.Observer, "schedule", lambda *_, **__: None)
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.02)


def toast(ui):
    return ui.window.toast.message.text() if ui.window.toast.isVisible() else ""


def settle_watching(ui):
    """Waits for the watcher and the scan that follows its start, and leaves no timer to find a change."""
    ui.wait(lambda: ui.session_state.scanner._watcher)
    ui.settle()
    ui.session_state.scanner._full_scan_timer.stop()


def test_a_running_agent_and_then_its_question_show_everywhere(start, logs, write_settings):
    write_settings(notifyWhenWaiting=True)
    log = ClaudeLog("live", now_ms() - 3000).user("Add a cache")
    pending = [{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "make && make test"}}]
    log.reply(pending, tokens=usage(2000, 100, read=50_000)).write(logs)
    ui = start()
    tray = Tray(ui.window)
    plain_icon = tray.icon().pixmap(32).toImage()
    assert tray.details[0].text().strip() == "make &&&& make test · 52.0k in context · $0.02"
    assert not ui.panel.header.waiting.isVisible()

    log.clock = now_ms()
    log.result("c").reply("Which store should it use?").write(logs)
    ui.wait(lambda: toast(ui) == "Waiting for you: “Add a cache”. Asked you a question")
    ui.wait(ui.panel.header.waiting.isVisible)
    assert row_icon(ui.window.sessions.sidebar.model.rows[0])[2] == "Waiting for you"
    assert [action.text() for action in tray.running] == ["Waiting for you in Claude Code: Add a cache"]
    assert "1 waiting for you" in tray.toolTip()
    assert tray.icon().pixmap(32).toImage() != plain_icon
    assert alerting.recent(ui.session_state.sessions) == []
    ui.window.commands.run("monitor-live")
    ui.wait(lambda: "1 waiting for you" in ui.text())
    assert "Waiting for you,Add a cache,Asked you a question" in ui.window.monitor.board.view.running.csv()

    log.user("Redis").reply("It uses Redis now.").write(logs)
    ui.wait(lambda: "Nothing is running or waiting" in ui.text())
    assert (tray.running, tray.icon().pixmap(32).toImage()) == ([], plain_icon)


def test_the_alert_of_a_failing_request_leads_to_its_step(start, logs):
    simple_log().write(logs)
    ui = start()
    log = ClaudeLog("red", now_ms()).user("Fix the cart")
    log.records += failing_log("red", now_ms()).records[1:5]
    log.reply("I changed the total.").add("system", subtype="turn_duration").write(logs)
    ui.wait(lambda: "Check failing in “Fix the cart”" in toast(ui))
    ui.click(ui.window.toast.details)
    ui.wait(lambda: ui.window.navigator.followed)
    assert (ui.session_state.selected.native_id, ui.window.navigator.followed.steps[0]) == ("red", 3)


def test_the_tray_shows_the_spend_of_usage_until_midnight(start, logs, cli, write_settings, monkeypatch):
    write_settings(prices={"dollar-model": {"input": 1_000_000, "output": 0}})
    today = day_start(date.today())
    for name, at, dollars in (("old", today - 60_000, 50), ("new", today, 3)):
        log = ClaudeLog(name, at).user("Go").reply("Done", model="dollar-model", tokens=usage(dollars, 0))
        log.reply("More", model="claude-sonnet-9-9", tokens=usage(1_000_000, 0)).reply("End", model="x").write(logs)
    ui = start()
    tray = Tray(ui.window)
    spent = json.loads(cli("usage", "--by", "day", "--json").out)["rows"][-1]["costUsd"]
    ui.wait(tray.spend.text)
    assert tray.spend.text() == f"Spent today: ~${spent:.2f}+"
    assert tray.spend.text() in tray.toolTip()

    class Tomorrow(date):
        @classmethod
        def today(cls):
            return date.today() + timedelta(days=1)

    monkeypatch.setattr(tray_module, "date", Tomorrow)
    tray.clock.start(0)
    ui.wait(lambda: tray.spend.text() == "Spent today: $0.00")


def test_open_logs_and_subagents_logs_are_followed_without_events(start, home, logs, no_events):
    codex = CodexLog().turn("Fix it")
    path = codex.write(home / ".codex")
    simple_log().write(logs)
    child = ClaudeLog("s1", agentId="a", isSidechain=True).user("Look").reply("Looking")
    child.write(logs / "s1" / "subagents", "agent-a.jsonl")
    ui = start()
    settle_watching(ui)

    def rows():
        return {row.agent: row for row in ui.session_state.listing.sessions}

    before = rows()
    with path.open("a") as held_open:
        written = len(codex.text)
        held_open.write(codex.turn("And this").text[written:])
        held_open.flush()
        ui.wait(lambda: rows()["codex"].user_messages == 2)
    child.reply("Found it").write(logs / "s1" / "subagents", "agent-a.jsonl")
    ui.wait(lambda: rows()["claude-code"].tokens.total > before["claude-code"].tokens.total)


def test_a_write_ahead_log_is_followed_without_events_and_then_left_alone(start, home, no_events, qtbot):
    host = HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("host")
    ui = start()
    settle_watching(ui)
    host.message("user", "more")
    ui.wait(lambda: ui.panel.stats.turns.value.text() == "2")
    qtbot.wait(100)
    ui.settle()
    changes = []
    ui.app.bus.subscribe(SourceChanged, changes.append)
    qtbot.wait(200)
    assert changes == []


def test_a_wait_for_permission_begins_without_any_change_to_the_log(start, home):
    log = CodexLog().user("Publish")
    log.clock = now_ms() - 33_000
    log.call("exec_command", cmd="git push", sandbox_permissions="require_escalated").write(home / ".codex")
    ui = start()
    ui.session_state.scanner._full_scan_timer.start(3_600_000)
    ui.wait(ui.panel.header.waiting.isVisible)
    assert "Needs your permission · git push" in ui.panel.header.waiting.toolTip()
