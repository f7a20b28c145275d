"""The Lab page, worked as a user would."""

import json
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

from codeagent_eval.lab.runs import RunState
from codeagent_eval.ui.lab.code_run_dialog import CodeRunDialog
from codeagent_eval.ui.lab.evaluator_editor import EvaluatorEditor
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.widgets.basics import Button
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from tests.support.lab import PRICED, asked, solve, write_answers, write_suite
from tests.support.model_server import Reply

pytestmark = pytest.mark.usefixtures("backend")
HUMAN = {"type": "HUMAN", "name": "Style", "guidelines": "<b>Be fair</b>", "criteria": ["Names", "Form"]}


class Lab:
    def __init__(self, driver):
        self.driver, window = driver, driver.window
        driver.press("L", control=True)
        driver.wait(lambda: window.lab.board)
        self.board = window.lab.board
        self.view, self.runner = self.board.run_view, self.board.runner
        driver.settle()
        assert window.isActiveWindow()

    def order(self, *paths):
        assert self.driver.window.pages.take_files(list(map(str, paths)))
        dialog = self.driver.dialog(CodeRunDialog)
        self.driver.settle()
        return dialog

    def run(self, *paths):
        self.driver.click(self.order(*paths).start)
        self.until(RunState.FINISHED)

    def send(self, button):
        self.driver.click(button)
        self.driver.click(self.driver.dialog(ConsentDialog).send)

    def until(self, state):
        self.driver.wait(lambda: self.runner.sheet and self.runner.sheet.results.progress.state is state)
        self.driver.settle()
        self.refocus()

    def refocus(self):
        """With no window manager, nothing gives the focus back when a dialog closes."""
        self.driver.window.activateWindow()
        self.driver.wait(self.driver.window.isActiveWindow)

    def cells(self, column=0):
        model = self.view.heat.model()
        return [model.index(row, column).data() for row in range(model.rowCount())]

    def choose(self, row):
        self.driver.click_row(self.view.heat, row)
        self.driver.settle()

    def follow(self, text):
        self.driver.click(
            next(each for each in self.board.findChildren(Button) if each.text() == text and each.isVisible())
        )
        self.driver.settle()


@pytest.fixture
def lab(start):
    return lambda: Lab(start())


def test_from_dropped_files_to_the_failing_test(lab, tmp_path):
    lab = lab()
    assert "Which model should you trust next?" in lab.driver.text()
    lab.run(write_answers(tmp_path, "<i>mine", True, False, True), write_suite(tmp_path))
    assert lab.cells() == ["Passed", "Failed", "Passed"]
    assert lab.view.heat.model().headerData(0, Qt.Orientation.Horizontal) == "<i>mine\npass@1 66.7% (21–94%)"
    lab.choose(0)
    lab.driver.press("Down")
    lab.driver.settle()
    assert all(each in lab.driver.text(lab.view.trial) for each in ("p2", "Expected\n3", "Got\n-2", "0/50"))
    assert "return -2" in lab.view.trial.findChild(QPlainTextEdit).toPlainText()
    lab.view.only.setCurrentIndex(lab.view.only.findData("failed"))
    lab.view.only.activated.emit(1)
    assert (lab.cells(), lab.view.heat.place) == (["Failed"], (1, 0))
    lab.driver.press("Escape")
    assert "2 of 3 passed" in lab.driver.text(lab.view.scoreboard)
    lab.driver.press("Escape")
    lab.driver.settle()
    assert [each.run.name for each in lab.board.run_list.grid.items] == ["Sums"]
    assert lab.board.run_list.isVisible()


def test_a_bad_order_says_what_is_wrong_and_keeps_what_was_typed(lab, tmp_path):
    lab, broken = lab(), tmp_path / "broken.json"
    broken.write_text("{")
    dialog = lab.order(broken)
    assert ("broken.json" in dialog.error.text(), dialog.start.isEnabled()) == (True, False)
    dialog.choose_suite(write_suite(tmp_path))
    lab.driver.settle()
    for repeats, cause in (("many", "“Repeats” needs a number"), ("2", "Nothing would answer")):
        dialog.repeats.setText(repeats)
        lab.driver.click(dialog.start)
        lab.driver.settle()
        assert cause in dialog.error.text()
    write_suite(tmp_path, 5)
    lab.driver.click(dialog.start)
    lab.driver.settle()
    assert ("has changed" in dialog.error.text(), dialog.suite_facts.text()) == (True, "5 problems")
    assert (dialog.repeats.text(), lab.runner.progresses) == ("2", [])
    dialog.reject()


def test_a_models_run_is_agreed_to_watched_paused_resumed_and_retried(lab, tmp_path, judge):
    held = threading.Event()
    judge.script["other"] = lambda call: Reply(solve(call), gate=held if asked(call) > 1 else None)
    lab = lab()
    dialog = lab.order(write_suite(tmp_path))
    lab.driver.click(dialog.start)
    consent = lab.driver.dialog(ConsentDialog)
    assert (judge.host in lab.driver.text(consent), judge.calls) == (True, [])
    lab.driver.click(consent.send)
    lab.driver.wait(lambda: lab.cells() == ["Passed", "Not run yet", "Not run yet"])
    assert "Running · 1 of 3 trials" in lab.view.facts.text()
    lab.driver.click(lab.view.pause)
    lab.until(RunState.PAUSED)
    held.set()
    judge.script["other"] = lambda call: Reply("no", status=400) if asked(call) == 3 else solve(call)
    lab.send(lab.view.resume)
    lab.until(RunState.FINISHED)
    assert (lab.cells(), "is in no average" in lab.driver.text()) == (["Passed", "Passed", "Error"], True)
    judge.script["other"] = solve
    lab.send(lab.view.retry)
    lab.driver.wait(lambda: lab.cells() == ["Passed"] * 3)
    assert [asked(each) for each in judge.calls].count(1) == 1


def test_a_cap_pauses_it_and_a_cancel_keeps_what_is_done(lab, tmp_path, server, write_settings):
    write_settings(judge={"provider": "local", "model": "openai/coder", "apiBase": server.url}, prices=PRICED)
    server.script["other"] = lambda call: Reply(solve(call), input_tokens=20)
    lab = lab()
    dialog = lab.order(write_suite(tmp_path, 8))
    dialog.cap.setText("0.4")
    dialog.max_tokens.setText("100")
    lab.send(dialog.start)
    lab.driver.wait(lambda: lab.runner.sheet and lab.runner.sheet.results.run.note)
    lab.until(RunState.PAUSED)
    assert ("$0.40" in lab.driver.text(lab.view.notes), lab.view.cap.isVisible()) == (True, True)
    lab.driver.click(lab.view.cancel)
    lab.until(RunState.CANCELLED)
    assert lab.cells().count("Passed") == len(server.calls) > 0


def test_a_trial_opens_in_the_panel_and_the_trace(lab, tmp_path, judge):
    judge.script["other"] = lambda call: solve(call, [2])
    lab = lab()
    driver, window = lab.driver, lab.driver.window
    lab.send(lab.order(write_suite(tmp_path)).start)
    lab.until(RunState.FINISHED)
    assert driver.session_state.listing.sessions == []
    lab.choose(1)
    lab.follow("Open as a session")
    driver.wait(lambda: "Ended failing" in driver.text(driver.panel))
    assert (driver.session_state.selected.title, len(window.session_filter.rows)) == ("p2 · openai/local", 3)
    window.commands.run("lab")
    lab.choose(0)
    lab.follow("Show the trace")
    assert (driver.session_state.selected.title, window.navigator.tab) == ("p1 · openai/local", Tab.TRACE)
    driver.click(window.scope_banner.action)
    driver.settle()
    assert driver.session_state.listing.sessions == []


def test_runs_are_compared_exported_and_deleted(lab, tmp_path):
    lab, suite = lab(), write_suite(tmp_path)
    driver, versus = lab.driver, lab.board.versus
    for name, right in (("old", (True, False, True)), ("new", (False, True, True))):
        lab.runner.open(None)
        lab.run(suite, write_answers(tmp_path, name, *right))
    driver.click(lab.view.compare)
    driver.settle()
    assert [(each.task_id, each.change.value) for each in versus.grid.items] == [
        ("p1", "regressed"),
        ("p2", "improved"),
        ("p3", "unchanged"),
    ]
    assert "Failed" in driver.text(versus.trial)
    driver.click(versus.side.buttons["before"])
    driver.settle()
    assert (versus.trial.subtitle.text(), "Failed" in driver.text(versus.trial)) == ("old", False)
    lab.board.show_view("runs")
    lab.view.export_menu.actions()[1].trigger()
    driver.dialog(QFileDialog).fileSelected.emit(str(tmp_path / "run.json"))
    driver.dialog(QFileDialog).reject()
    driver.settle()
    assert json.loads((tmp_path / "run.json").read_text())["modelNames"] == ["new"]
    driver.click(lab.view.delete)
    driver.click(driver.dialog(MessageDialog).confirm)
    driver.wait(lambda: len(lab.board.run_list.grid.items) == 1 and lab.board.run_list.isVisible())


def test_the_review_queue_is_worked_from_the_keyboard(lab, tmp_path):
    lab = lab()
    driver, queue = lab.driver, lab.board.review
    lab.run(write_suite(tmp_path, evaluators=[HUMAN]), write_answers(tmp_path, "secret-model", True, True, True))
    assert lab.cells() == ["Unscored"] * 3
    driver.click(lab.view.review)
    driver.settle()
    assert ("<b>Be fair</b>" in driver.text(queue), "secret-model" in driver.text(queue)) == (True, False)

    def give(*points):
        for each in points:
            driver.type(each)
            driver.press("Return")
        driver.settle()

    give("90", "70")
    driver.qtbot.keyClick(driver.qapp.focusWidget(), Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert queue.place.text() == "3 of 3"
    give("10", "101")
    assert "from 0 to 100" in queue.error.text()
    driver.press("Backspace")
    give("")
    assert "You skipped 1 answer" in driver.text(queue)
    assert [each.outcome.score for each in lab.runner.sheet.results.trials] == [80, None, 10]
    assert lab.cells() == ["Passed", "Unscored", "Failed"]
    driver.press("Return")
    give("50", "50")
    assert "That was the last one" in driver.text(queue)
    assert [each.outcome.score for each in lab.runner.sheet.results.trials] == [80, 50, 10]


def test_a_changed_score_shows_in_the_comparison(lab, tmp_path):
    lab = lab()
    driver, versus = lab.driver, lab.board.versus
    answers = [write_answers(tmp_path, name, True) for name in "ab"]
    lab.run(write_suite(tmp_path, 1, evaluators=[{"type": "HUMAN", "name": "Style"}]), *answers)
    driver.click(lab.view.compare)
    driver.settle()
    for link, points in (("Score it", "70"), ("Change your score", "61")):
        lab.follow(link)
        driver.type(points)
        driver.press("Return")
        driver.settle()
        lab.board.show_view("versus")
        driver.settle()
        assert f"score {points}" in driver.text(versus.trial)


def test_an_evaluator_is_made_edited_and_used(lab, tmp_path):
    lab = lab()
    driver, saved = lab.driver, lab.board.evaluators
    driver.window.commands.run("lab-evaluators")
    saved.menu.actions()[2].trigger()
    editor = driver.dialog(EvaluatorEditor)
    editor.inputs["name"].widget.setText("Plus sign")
    ((_, pattern),) = editor.inputs["patterns"].widget.lines.values()
    pattern["pattern"].widget.setText("+")
    driver.click(editor.save)
    driver.settle()
    assert "not a regular expression" in editor.error.text()
    pattern["pattern"].widget.setText("[+]")
    driver.click(editor.save)
    driver.wait(lambda: saved.grid.items)
    lab.board.show_view("runs")
    dialog = lab.order(write_suite(tmp_path, 2), write_answers(tmp_path, "mine", True, False))
    _, box, weight = dialog.evaluators[1]
    box.setChecked(True)
    weight.setText("9")
    driver.click(dialog.start)
    lab.until(RunState.FINISHED)
    right, wrong = (each.outcome.score for each in lab.runner.sheet.results.trials)
    assert (right, 5 <= wrong <= 6) == (100, True)


def test_editing_keeps_what_the_form_does_not_show(lab, tmp_path):
    lab, path = lab(), tmp_path / "evaluator.json"
    driver, saved = lab.driver, lab.board.evaluators
    cases = [{"name": "named", "input": ["é"], "expectedOutput": None}]
    path.write_text(json.dumps({"type": "CODE", "name": "Old", "environment": {"A": "1"}, "testCases": cases}))
    lab.board.show_view("evaluators")
    driver.window.pages.take_files([str(path)])
    driver.wait(lambda: saved.grid.items)
    driver.click_row(saved.grid, 0)
    editor = driver.dialog(EvaluatorEditor)
    editor.inputs["name"].widget.setText("New")
    driver.click(editor.save)
    driver.wait(lambda: [each.name for each in saved.grid.items] == ["New"])
    (kept,) = saved.grid.items
    assert (kept.environment, kept.test_cases[0].name, kept.test_cases[0].input) == ({"A": "1"}, "named", ["é"])


def test_the_scratch_pane_runs_a_snippet_and_shows_the_sandboxs_health(lab, tmp_path):
    lab = lab()
    driver, scratch = lab.driver, lab.board.scratch
    driver.window.commands.run("lab-scratch")
    driver.type(f"print(6 * 7); open('{tmp_path}/out', 'w')")
    driver.press("Return", control=True)
    driver.settle()
    assert scratch.execution.stdout == "42\n"
    assert all(each in driver.text(scratch) for each in ("outside its workspace", "Cannot connect", "Ready"))
    scratch.sandbox.setCurrentIndex(scratch.sandbox.findData("unconfined"))
    driver.click(scratch.run)
    driver.dialog(MessageDialog).reject()
    driver.settle()
    assert not (tmp_path / "out").exists()


def test_with_many_models_each_problem_keeps_its_name_in_sight_and_each_cell_says_whose_it_is(start, tmp_path):
    lab = Lab(start())
    lab.driver.window.resize(1024, 640)
    lab.run(write_suite(tmp_path, 1), *(write_answers(tmp_path, f"m{n}", n < 3) for n in range(4)))
    heat = lab.view.heat
    heat.setFocus()
    lab.driver.press("Return")
    assert heat.place == (0, 0)
    lab.driver.press("End")
    names = heat.verticalHeader()
    assert (heat.horizontalScrollBar().value() > 0, names.visibleRegion().boundingRect()) == (True, names.rect())
    assert heat.currentIndex().data(Qt.ItemDataRole.AccessibleTextRole) == "p1 · m3: Failed"
