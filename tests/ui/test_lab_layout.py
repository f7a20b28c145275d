"""The Lab shows its kinds and its runs, and its forms fold away what most runs leave alone."""

import pytest

from codeagent_eval.ui.lab.code_run_dialog import CodeRunDialog
from codeagent_eval.ui.lab.run_dialog import RunDialog
from codeagent_eval.ui.lab.workflow.run_dialog import WorkflowRunDialog
from tests.support.inspection import clipped
from tests.support.lab import write_suite

KINDS_AND_RUNS = ["Runs", "Code", "Cases", "Workflows"]
UNCHANGED = "All at their defaults"


@pytest.fixture
def ui(start):
    driver = start()
    driver.window.resize(1024, 640)
    driver.window.commands.run("lab")
    driver.wait(lambda: driver.window.lab.board)
    driver.settle()
    return driver


def tab_titles(ui):
    tabs = ui.window.lab.header.tabs
    return [tabs.tabText(n) for n in range(tabs.count())]


def new_run(ui, kind, dialog_type=RunDialog):
    for command in (f"lab-{kind}", "lab-new"):
        ui.window.commands.run(command)
        ui.settle()
    return ui.dialog(dialog_type)


def test_the_other_views_are_a_step_away_and_have_a_tab_only_while_shown(ui):
    board = ui.window.lab.board
    assert tab_titles(ui) == KINDS_AND_RUNS
    views = {"Compare runs": board.versus, "Review": board.review, "Evaluators": board.evaluators}
    for action, (title, view) in zip(ui.window.lab.more.menu().actions(), views.items(), strict=False):
        action.trigger()
        ui.settle()
        assert (tab_titles(ui), view.isVisible(), clipped(ui.window)) == ([*KINDS_AND_RUNS, title], True, [])
    board.tabs.setFocus()
    ui.press("Left")
    assert (tab_titles(ui), board.workflows.isVisible()) == (KINDS_AND_RUNS, True)


def test_the_code_tab_shows_a_suite_and_runs_that_one(ui, tmp_path):
    browser = ui.window.lab.board.suites
    ui.window.commands.run("lab-code")
    ui.settle()
    assert browser.facts.text().startswith("12 problems")
    browser.load(write_suite(tmp_path))
    ui.settle()
    (tmp_path / "broken.json").write_text("{")
    browser.load(tmp_path / "broken.json")
    ui.settle()
    assert ("broken.json" in ui.text(), browser.title.text(), browser.tree.current.id) == (True, "Sums", "p1")
    ui.click(browser.run)
    dialog = ui.dialog(CodeRunDialog)
    ui.settle()
    assert dialog.suite.name == "Sums"


@pytest.mark.parametrize("kind", ["code", "cases", "workflows"])
def test_more_options_names_what_is_changed_and_opens_on_an_error_in_it(ui, kind):
    dialog = new_run(ui, kind)
    assert (dialog.cap.isVisible(), dialog.temperature.isVisible()) == (True, False)
    assert dialog.more.changes.text() == UNCHANGED
    dialog.name.setText("Mine")
    dialog.temperature.setText("hot")
    assert dialog.more.changes.text() == "Changed: Name, Temperature"
    ui.click(dialog.start)
    assert ("Temperature" in dialog.error.text(), dialog.temperature.isVisible()) == (True, True)
    dialog.name.clear()
    dialog.temperature.clear()
    assert dialog.more.changes.text() == UNCHANGED


def test_ticks_count_as_changes_and_a_typed_default_does_not(ui):
    dialog = new_run(ui, "workflows", WorkflowRunDialog)
    dialog.turns.setText(dialog.turns.placeholderText())
    next(iter(dialog.difficulties.boxes.values())).toggle()
    assert dialog.more.changes.text() == "Changed: Difficulty"
