"""Consent, waits, citations, the queue and their settings, in the window."""

import json
import threading
import time

import pytest
from msgspec import structs
from PySide6.QtCore import Qt

from codeagent_eval.store import database, transcripts
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import simple_log
from tests.support.model_server import ROLES, Reply, review
from tests.support.troubled import failing_log


@pytest.fixture(autouse=True)
def logs(projects):
    for make, name in ((failing_log, "bad1"), (failing_log, "bad2"), (simple_log, "good")):
        make(name).user(f"About {name}").reply("Noted").write(projects)


def send(ui):
    ui.click(ui.dialog(ConsentDialog).send)


def test_a_judge_that_fails_says_so_where_the_user_is_and_leads_to_its_key(start, judge):
    for role in ROLES.values():
        judge.script[role] = Reply(status=401)
    ui = start()
    ui.window.resize(1024, 640)
    ui.evaluate()
    assert "rejected the API key" in ui.window.toast.message.text()
    assert ui.panel.scroller.verticalScrollBar().value() == 0
    ui.click(ui.window.toast.details)
    dialog = ui.dialog(SettingsDialog)
    assert dialog.focusWidget() is dialog.judge.key


def test_a_wrong_key_then_the_right_one_and_the_report_by_keyboard_alone(start, server):
    for role in ROLES.values():
        server.script[role] = lambda call: review() if "right" in call.headers["authorization"] else Reply(status=401)
    ui = start()

    def back_in_the_window():
        """With no window manager, nothing gives the focus back when a dialog closes."""
        ui.settle()
        ui.window.activateWindow()
        ui.wait(ui.window.isActiveWindow)

    def in_palette(text):
        ui.press("K", control=True)
        ui.type(text)
        ui.press("Return")

    in_palette("set up the judge")
    ui.wait(ui.dialog(SettingsDialog).judge.provider.hasFocus)
    for text, key in (("Moon", "Tab"), ("", "Tab"), (server.url, "Tab"), ("wrong-key", "Return")):
        ui.type(text)
        ui.press(key)
    back_in_the_window()
    ui.press("E", control=True)
    ui.wait(ui.dialog(ConsentDialog).isActiveWindow)
    ui.press("Return")
    back_in_the_window()
    assert "rejected the API key" in ui.window.toast.message.text()

    in_palette("set up the judge")
    ui.wait(ui.dialog(SettingsDialog).judge.key.hasFocus)
    ui.type("right-key")
    ui.press("Return")
    back_in_the_window()
    ui.press("E", control=True)
    ui.settle()
    in_palette("copy the report")
    ui.settle()
    assert "4 of 4 passed" in ui.qapp.clipboard().text()


def test_the_first_send_to_a_provider_is_shown_first(start, server, write_settings):
    write_settings(judge={"model": "openai/gpt-5.4-mini", "apiBase": server.url})
    ui = start()
    ui.evaluate()
    dialog = ui.dialog(ConsentDialog)
    assert all(words in ui.text(dialog) for words in (server.host, "openai/gpt-5.4-mini", "4 calls, about $0.0"))
    ui.click(dialog.reveal)
    shown = dialog.text.toPlainText()
    dialog.reject()
    assert (server.calls, ui.window.evaluations.running) == ([], {})
    ui.evaluate()
    send(ui)
    ui.settle()
    assert all(call.data in shown for call in server.calls)
    ui.click(ui.panel.verdict.again)
    ui.settle()
    assert len(server.calls) == 8
    ui.window.commands.run("evaluate-preview")
    ui.dialog(ConsentDialog).reject()


def test_a_wait_counts_down_and_can_be_cancelled(start, judge, cli):
    judge.script_reviewers(review(), review(), review(), Reply(status=429, headers={"retry-after": "500"}))
    ui = start()
    ui.click(ui.panel.header.evaluate)
    waits = ui.panel.reviewers.waits
    ui.wait(lambda: f"UX expert: {judge.host} reports a rate limit. Retry 1 in 4" in ui.text(waits))
    ui.click(ui.panel.header.cancel)
    ui.settle()
    assert (waits.isVisible(), len(judge.calls), cli.json("history")) == (False, 4, [])


def test_a_citation_opens_its_step_and_dropped_ones_are_counted(start, judge):
    concerns = [{"text": "<b>Look</b> here.", "steps": [3, 99]}]
    judge.script_reviewers(review(40, passed=False, concerns=concerns), review(), review(), review())
    ui = start()
    ui.evaluate()
    assert "1 citation was dropped" in ui.text(ui.panel.verdict)
    ui.click(ui.panel.reviewers.cards["task_analyst"].remarks[0])
    ui.wait(lambda: ui.panel.transcript and "<b>Look</b> here." in ui.text(ui.panel.transcript))
    assert (ui.window.navigator.tab, ui.window.navigator.stop[0].steps) == (Tab.TRANSCRIPT, [3])


def test_a_selection_is_estimated_and_evaluated(start, judge):
    ui = start()
    sessions, bar = ui.window.sessions.sidebar.list, ui.window.sessions.bulk_bar
    assert not bar.isVisible()
    ui.click_row(sessions, 0)
    spot = sessions.visualRect(sessions.model().index(2, 0)).center()
    ui.qtbot.mouseClick(sessions.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, spot)
    picked = {sessions.sessions.rows[n].id for n in (0, 2)}
    assert bar.status.text() == "2 selected"
    ui.click(bar.offer)
    assert "8 calls" in ui.text(ui.dialog(ConsentDialog))
    send(ui)
    ui.settle()
    assert set(ui.session_state.listing.judged) == picked == {each.id for each in sessions.picked()}
    assert "2 sessions evaluated" in ui.text(ui.window.toast)


def test_a_filters_queue_survives_a_restart_and_can_be_cancelled(start, judge):
    judge.script_reviewers(lambda _: review() if len(judge.calls) <= 4 else Reply(gate=threading.Event()))
    ui = start()
    ui.window.session_filter.toggle_attention()
    ui.click(ui.window.sessions.bulk_bar.offer)
    send(ui)
    ui.wait(lambda: ui.window.sessions.bulk_bar.status.text() == "Evaluated 1 of 2" and len(judge.calls) == 8)
    assert ui.desktop.close()
    ui = start()
    bar = ui.window.sessions.bulk_bar
    assert (bar.status.text(), len(judge.calls)) == ("1 in the queue", 8)
    ui.click(bar.resume)
    send(ui)
    ui.wait(lambda: len(judge.calls) == 12)
    ui.click(bar.cancel)
    ui.settle()
    assert (ui.window.toast.message.text(), bar.isVisible()) == ("1 session evaluated · 1 not evaluated", False)


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_session_that_ends_needing_attention_is_evaluated_once(start, request, server, write_settings, is_approved):
    if is_approved:
        request.getfixturevalue("judge")
    write_settings(judge={"model": "openai/x", "apiBase": server.url}, autoEvaluate=True)
    ui = start()
    rows = {each.native_id: each for each in ui.session_state.listing.sessions}
    now, bulk = time.time() * 1000, ui.window.sessions.bulk
    bulk.automatic.since = now - 3_600_000  # as if the app had been open for an hour
    for name, minutes_ago in (("bad1", 11), ("bad2", 2), ("good", 11)):
        rows[name].updated_at = round(now - minutes_ago * 60_000)
    for _ in range(2):
        bulk.queue_ended_sessions()
    ui.settle()
    if is_approved:
        assert (list(ui.session_state.listing.judged), len(server.calls)) == (["claude-code:bad1"], 4)
    else:
        assert ("has not been approved" in ui.text(ui.window.sessions.bulk_bar), server.calls) == (True, [])


def test_models_and_budgets_are_set_in_the_window(start, judge, home):
    ui = start()
    ui.window.commands.run("judge")
    dialog = ui.dialog(SettingsDialog)
    auditor = dialog.models.reviewers["security_auditor"]
    auditor.provider.setCurrentIndex(auditor.provider.findData("anthropic"))
    auditor.key.setText("the-other-key")
    dialog.judge.thoroughness.setCurrentIndex(1)
    dialog.spending.per_request.clear()
    dialog.spending.per_day.setText("lots")
    ui.click(dialog.save)
    assert "“Each day” needs a number" in dialog.problem.message.text()
    dialog.spending.per_day.setText(" $2.50 ")
    ui.click(dialog.save)
    ui.settle()
    saved = json.loads((home / "app" / "settings.json").read_text())
    assert saved["judgeBudgets"] == {"perRequestUsd": None, "perDayUsd": 2.5}
    assert (saved["judge"]["depth"], list(saved["judge"]["reviewers"])) == ("thorough", ["security_auditor"])
    assert (ui.app.keys._memory, "the-other-key" in str(saved)) == ({"anthropic": "the-other-key"}, False)


def test_what_the_command_line_left_in_the_queue_is_not_sent_unseen(start, judge, cli):
    ui = start()
    judge.script_reviewers(Reply(status=401))
    cli.error("bulk", "--needs-attention", status=1)
    ui.window.sessions.bulk.propose([each for each in ui.session_state.listing.sessions if each.native_id == "good"])
    ui.settle()
    assert ("still holds 2" in ui.text(ui.window.toast), ui.window.sessions.bulk.waiting, len(judge.calls)) == (
        True,
        2,
        4,
    )


def test_automatic_jobs_stop_when_the_option_is_turned_off(start, judge, write_settings):
    write_settings(judge={"model": "openai/x", "apiBase": judge.url}, autoEvaluate=True)
    gate = threading.Event()
    judge.script_reviewers(Reply(review(), gate=gate))
    ui = start()
    ui.window.sessions.bulk.automatic.since = 0
    ui.window.sessions.bulk.queue_ended_sessions()
    ui.wait(lambda: len(judge.calls) == 4)
    ui.app.change_settings(lambda settings: structs.replace(settings, auto_evaluate=False))
    gate.set()
    ui.settle()
    assert (len(judge.calls), ui.window.sessions.bulk.waiting) == (4, 1)


def test_a_key_from_the_keyring_is_masked_in_what_a_child_process_reads(start, judge, projects):
    key = "plain7words4that9are2our5key"
    simple_log("leaky").user(f"{'so ' * 2000}{key}").reply("Noted").write(projects)
    ui = start()
    ui.app.keys.save("local", key)
    ui.open("leaky")
    ui.evaluate()
    with database.reading(ui.app.paths.library) as store:
        kept = transcripts.load(store, "claude-code:leaky")
    assert (len(judge.calls), key[-12:] in str(kept) + "".join(call.data for call in judge.calls)) == (4, False)
