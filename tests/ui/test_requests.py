"""Tests the requests on the Evaluation tab, and what the list and the Monitor say of them."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel, QMenu

from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.sessions.panel.request_row import RequestRow
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import ClaudeLog, usage
from tests.support.model_server import review

COMPLAINT = "That's wrong, it still crashes."


def work(log, prompt, name, is_checked=True):
    log.user(prompt).tool("Write", file_path=f"/home/dev/shop/{name}.py", content=f"STEP = {len(log.records)}\n")
    if is_checked:
        log.tool("Bash", "3 passed", command="pytest -q")
    return log.reply("Done.", tokens=usage(input=0, output=100_000))


def conversation():
    log = ClaudeLog("talk")
    work(log, "Add a <b>cart</b> page", "cart")
    work(log, COMPLAINT, "cart")
    work(log, "Thanks. Now add a receipt page", "receipt", is_checked=False)
    return work(log, "Great. Now add a search page", "search")


def shown(ui):
    return [row for row in ui.panel.verdict.requests.rows if row.isVisible()]


def verdicts(ui):
    return [row.verdict.text().strip() for row in shown(ui)]


def list_text(ui):
    model = ui.window.sessions.sidebar.model
    return model.data(model.index(0, 0), Qt.ItemDataRole.AccessibleTextRole)


def test_the_tab_leads_with_the_requests_in_the_smallest_window(start, projects):
    conversation().write(projects)
    ui = start()
    ui.window.resize(1024, 640)
    ui.settle()
    first, fix, unchecked, _ = shown(ui)
    assert ui.panel.verdict.headline.text() == "2 of 3 changes worked first time. Rework cost $1.50."
    assert verdicts(ui) == ["Needed a fix", "Accepted", "Accepted", "Verified"]
    assert (fix.check.text(), unchecked.check.text()) == ("check passed", "not checked")
    assert (first.prompt.text(), first.cost.text()) == ("Add a <b>cart</b> page", "$1.50")
    assert first.quote.text() == f"You said: “{COMPLAINT}”"
    assert fix.work.text().startswith("Rework · cart.py")
    assert first.accessibleName() == "Request 1: Needed a fix. Add a <b>cart</b> page"
    assert all(label.textFormat() is Qt.TextFormat.PlainText for label in first.findChildren(QLabel) if label.text())
    assert all(row.prompt.visibleRegion().boundingRect().width() > 250 for row in shown(ui))
    assert "1 needed a fix" in list_text(ui)
    assert "likely" not in ui.text()


def test_a_row_opens_the_transcript_at_its_prompt_and_then_at_the_complaint(start, projects):
    conversation().write(projects)
    ui = start()
    ui.click(shown(ui)[0])
    ui.wait(lambda: ui.panel.transcript and ui.panel.transcript.isVisible())
    ui.settle()
    bar = ui.panel.transcript.citation_bar
    assert (bar.title.text(), bar.place.text()) == ("Request 1: Needed a fix", "Step 1 · 1 of 2")
    ui.click(bar.next)
    ui.settle()
    assert bar.place.text() == "Step 5 · 2 of 2"


def test_one_click_corrects_a_verdict_and_another_takes_it_back(start, projects, cli):
    conversation().write(projects)
    ui = start()
    before = (verdicts(ui), ui.panel.verdict.ring.score, list_text(ui))
    ui.click(shown(ui)[0].flip)
    ui.settle()
    assert (verdicts(ui)[0], shown(ui)[0].check.text()) == ("Accepted", "set by you")
    assert ui.panel.verdict.headline.text() == "4 of 4 changes worked first time."
    assert ui.panel.verdict.ring.score == ui.window.sessions.sidebar.model.rows[0].score > before[1]
    assert "needed a fix" not in list_text(ui)
    assert cli.sessions()["talk"]["neededFix"] == 0
    ui.click(shown(ui)[0].flip)
    ui.settle()
    assert (verdicts(ui), ui.panel.verdict.ring.score, list_text(ui)) == before


def test_any_verdict_can_be_chosen_from_the_keyboard(start, projects):
    conversation().write(projects)
    ui = start()
    shown(ui)[0].setFocus()
    for key in ("Down", "Down", "Tab", "Tab", "Return"):  # The first Tab reaches the link to its changes.
        ui.press(key)
    menu = ui.qapp.activePopupWidget()
    assert isinstance(menu, QMenu)
    assert menu.activeAction().text() == "Accepted"
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_Return):
        ui.qtbot.keyClick(menu, key)
    ui.settle()
    assert verdicts(ui) == ["Needed a fix", "Accepted", "Failed", "Verified"]
    assert (ui.window.focusWidget(), ui.window.navigator.tab) == (shown(ui)[2].verdict, Tab.EVALUATION)


def test_a_long_session_is_paged_and_its_problems_are_one_click_away(start, projects):
    log = ClaudeLog("long")
    for number in range(1, 46):
        work(log, COMPLAINT if number == 33 else f"Great. Now add page {number}", f"page{number}")
    log.write(projects)
    conversation().write(projects)
    ui = start()
    ui.open("long")
    requests = ui.panel.verdict.requests
    assert (len(requests.findChildren(RequestRow)), requests.pages.currentText()) == (10, "1–10")
    shown(ui)[-1].setFocus()
    ui.press("Down")
    assert (ui.window.focusWidget().request.number, requests.pages.currentText()) == (11, "11–20")
    for _ in range(3):
        ui.click(requests.next)
    assert ([row.request.number for row in shown(ui)], requests.next.isEnabled()) == ([41, 42, 43, 44, 45], False)

    ui.click(requests.only_problems.buttons[True])
    assert [row.request.number for row in shown(ui)] == [32]
    ui.click(shown(ui)[0].flip)
    ui.settle()
    assert (shown(ui)[0].request.number, verdicts(ui)) == (32, ["Accepted"])
    ui.click(requests.strip, QPoint(requests.strip.width() // 2, 10))
    assert requests.pages.currentText() == "21–30"
    ui.open("talk")
    assert (len(shown(ui)), requests.pages.isVisible()) == (4, False)


def test_a_trivial_chat_is_shown_without_a_score(start, projects):
    ClaudeLog("hello").user("hi").reply("Hello! What shall we work on?").write(projects)
    ui = start()
    assert (ui.panel.verdict.headline.text(), verdicts(ui)) == ("Trivial chat", ["Answered"])
    assert (ui.panel.verdict.ring.isVisible(), ui.panel.scores.isVisible()) == (False, False)
    assert "Trivial chat" in list_text(ui)


def test_the_users_mark_decides_the_outcome(start, projects, cli):
    conversation().write(projects)
    cli("mark", "talk", "failed")
    ui = start()
    assert ui.panel.verdict.meaning.text() == "Failed · You marked it as failed."
    assert "Failed · 1 needed a fix" in list_text(ui)


def test_a_judge_decides_the_outcome_until_the_user_marks_it(start, projects, judge, cli):
    work(work(ClaudeLog("talk"), "Add a cart page", "cart"), "Great. Now add a search page", "search").write(projects)
    judge.script_reviewers(*[review(20, False)] * 4)
    ui = start()
    ui.evaluate()
    ui.settle()
    assert ui.panel.verdict.meaning.text() == "Failed · A judge found that it failed."
    assert (verdicts(ui), shown(ui)[1].check.text()) == (["Accepted", "Failed"], "set by a judge")
    assert "\nFailed · " in list_text(ui)
    cli("mark", "talk", "worked")
    ui.session_state.reload_list()
    ui.settle()
    assert ui.panel.verdict.meaning.text() == "Worked · You marked it as worked."
    assert "\nWorked · " in list_text(ui)


def test_the_demo_opens_on_a_conversation_with_its_verdicts(start):
    ui = start(scope=Scope(demo=True))
    assert verdicts(ui) == [
        *("Answered", "Needed a fix", "Accepted", "Redirected", "Accepted"),
        *("Needed a fix", "Accepted", "Accepted", "Accepted", "Verified"),
    ]
    ui.open("demo-export")
    assert verdicts(ui) == ["Needed a fix", "Accepted", "Accepted", "Answered", "Verified"]


def test_findings_that_repeat_a_verdict_are_named_in_one_line_until_asked_for(start, projects):
    conversation().write(projects)
    ui = start()
    card = ui.panel.findings
    assert "3 of the 4 requests" in ui.panel.verdict.counted.text()
    assert (card.list.isVisible(), "Corrected" in card.hidden_kinds.text()) == (False, True)
    assert ui.text(ui.panel.scroller).count(f"“{COMPLAINT}") == 1
    ui.click(ui.panel.verdict.all_findings)
    corrected = next(row for row in card.list.rows if row.title.text() == "Corrected")
    ui.click(corrected.dismiss)
    ui.settle()
    assert "Restore" in [row.dismiss.text() for row in card.list.rows if row.isVisible()]


def test_cards_with_nothing_in_them_are_left_out(start, projects):
    ClaudeLog("look").user("What is in the cart module?").tool("Bash", command="ls").reply("Two files.").write(projects)
    panel = start().panel
    assert [each.isVisible() for each in (panel.history, panel.code_check, panel.events)] == [False, False, True]
