"""The workflow benchmark's page, worked as a user would."""

import json

import pytest
from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from codeagent_eval.lab.runs import RunState
from codeagent_eval.lab.workflow.terms import GUIDANCES, Flaw, PromptType, WorkflowErrorClass
from codeagent_eval.ui.lab.tiles import STRONGEST
from codeagent_eval.ui.lab.workflow import tab
from codeagent_eval.ui.lab.workflow.run_dialog import WorkflowRunDialog
from tests.support.workflow import obey, tool, write_tools
from tests.ui.test_contrast import contrast, rgb
from tests.ui.test_lab import Lab

BASELINE = ("lab", "workflow", "--baseline")


@pytest.fixture
def lab(start):
    def opened():
        made = Lab(start())
        made.driver.window.commands.actions["lab-workflows"].trigger()
        made.driver.settle()
        made.dashboard = made.board.workflows.dashboard
        return made

    return opened


def tiles(matrix):
    model = matrix.model()
    return [[model.index(n, m).data() for m in range(model.columnCount())] for n in range(model.rowCount())]


def click_tile(lab, matrix, row, column):
    place = matrix.visualRect(matrix.model().index(row, column)).center()
    lab.driver.qtbot.mouseClick(matrix.viewport(), Qt.MouseButton.LeftButton, pos=place)
    lab.driver.settle()


def choose(lab, name, text):
    box = lab.dashboard.boxes[name]
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())
    lab.driver.settle()


def test_from_first_launch_to_a_flawed_tests_trace(lab, monkeypatch):
    monkeypatch.setattr(tab, "FIRST_LOOK", structs.replace(tab.FIRST_LOOK, tests=3))
    lab = lab()
    lab.driver.window.resize(1024, 640)
    lab.driver.click(lab.dashboard.empty.action)
    lab.until(RunState.FINISHED)
    dashboard, column = lab.view.dashboard, GUIDANCES.index(Flaw.PARAMETER_ERROR)
    assert (tiles(dashboard.heat)[0][column], len(dashboard.chart.points)) == ("0%", 4)
    assert (lab.driver.window.size().toTuple(), dashboard.heat.horizontalScrollBar().maximum()) == ((1024, 640), 0)
    click_tile(lab, dashboard.heat, 0, column)
    assert all(each in lab.driver.text() for each in ("3 tests", "The plan", "wrong: ", "parameters refused ×5"))
    lab.driver.press("Escape")
    lab.driver.press("Right")
    lab.driver.press("Return")
    lab.driver.settle()
    assert all(each in lab.driver.text() for each in ("Baseline player · Missing step", "The plan lacks"))
    entry = dashboard.tests.grid.items[0]
    lab.follow("Show the trace")
    lab.driver.wait(lambda: lab.driver.panel.trace)
    lab.driver.settle()
    assert lab.driver.window.session_state.selected.native_id == f"{entry.run_id}-{entry.trial.number}"


def test_the_figures_are_those_of_the_command_line_and_each_leads_to_its_tests(lab, cli):
    cli.json(*BASELINE, "--tests", 20, "--reliability", "0.8,0.4")
    cli.json(*BASELINE, "--tests", 5, "--reliability", 0.4, "--flaw", "tool_misuse")
    lab, (found,) = lab(), cli.json("lab", "workflow-stats")
    dashboard, optimal = lab.dashboard, GUIDANCES.index(PromptType.OPTIMAL)
    assert tiles(dashboard.heat)[0][optimal] == f"{100 * found['byReliability']['0.8']['fullSuccessRate']:g}%"
    assert [point.rate.whole for point in dashboard.chart.points] == [20, 20]
    choose(lab, "reliability", "All reliabilities")
    lab.driver.click(dashboard.measure.buttons["success_rate"])
    assert tiles(dashboard.heat)[0][optimal] == f"{100 * found['byPrompt']['optimal']['successRate']:g}%"
    assert [int(each[0].split()[0]) for each in tiles(dashboard.errors)] == list(found["errorClasses"].values())
    click_tile(lab, dashboard.errors, list(WorkflowErrorClass).index(WorkflowErrorClass.MAX_TURNS), 0)
    assert len(dashboard.tests.grid.items) == found["errorClasses"]["max_turns_errors"]
    lab.driver.press("Escape")
    chart = dashboard.chart
    lab.driver.qtbot.mouseClick(chart.view.viewport(), Qt.MouseButton.LeftButton, pos=chart.place_of(chart.points[1]))
    assert {each.setting.reliability for each in dashboard.tests.grid.items} == {0.4}
    lab.driver.press("Escape")
    chart.setFocus()
    for key in ("Right", "Return"):
        lab.driver.press(key)
    assert {each.setting.reliability for each in dashboard.tests.grid.items} == {0.8}
    lab.driver.press("Escape")
    choose(lab, "axis", "Group by: Reliability")
    for button in dashboard.column_set.buttons.values():
        button.click()
        assert [each[1:3] for each in tiles(dashboard.grid)] == [["0.8", "20"], ["0.4", "25"]]


def test_export_and_a_run_that_is_deleted_while_its_tests_are_open(lab, cli, tmp_path):
    run = cli.json(*BASELINE, "--tests", 5)["id"]
    lab = lab()
    lab.dashboard.export_menu.actions()[1].trigger()
    dialog = lab.driver.dialog(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "out.json"))
    dialog.reject()
    lab.driver.settle()
    assert json.loads((tmp_path / "out.json").read_text()) == cli.json("lab", "workflow-stats")
    click_tile(lab, lab.dashboard.heat, 0, GUIDANCES.index(PromptType.OPTIMAL))
    lab.runner.delete(run)
    lab.driver.wait(lab.dashboard.empty.isVisible)


def test_a_model_and_the_baseline_on_dropped_tools_and_a_top_up(lab, judge, server, tmp_path):
    server.script["other"] = obey
    lab, path = lab(), write_tools(tmp_path, [tool("get_a", description="<b>Gets</b>"), tool("put_b")], name="<i>mine")

    def order():
        lab.board.show_view("workflows")
        lab.board.take_files([str(path)])
        dialog = lab.driver.dialog(WorkflowRunDialog)
        lab.driver.settle()
        for term, box in dialog.guidances.boxes.items():
            box.setChecked(term is PromptType.OPTIMAL)
        dialog.tests.setText("2")
        dialog.baseline.setChecked(True)
        return dialog

    dialog = order()
    assert (dialog.tools_name.text(), dialog.summary.text()) == ("<i>mine · 2 tools", "1 cell: 2 tests for each player")
    dialog.reliabilities.setText("90")
    lab.driver.click(dialog.start)
    assert "is not a valid reliability" in dialog.error.text()
    dialog.reliabilities.clear()
    lab.send(dialog.start)
    lab.until(RunState.FINISHED)
    first, second = tiles(lab.view.dashboard.heat)
    assert (first, list(lab.view.dashboard.overview.models)) == (second, ["Baseline player", "openai/local"])
    dialog = order()
    dialog.top_up.setChecked(True)
    lab.driver.click(dialog.start)
    lab.driver.settle()
    assert "Every cell has its tests already" in dialog.error.text()


def test_tab_visits_every_control_that_is_shown_in_order(lab, cli):
    cli.json(*BASELINE, "--tests", 5, "--reliability", "0.8,0.4")
    lab = lab()
    dashboard, visited = lab.dashboard, []
    lab.board.new.setFocus()
    for _ in range(16):
        lab.driver.press("Tab")
        visited.append(lab.driver.window.focusWidget())
    wanted = [dashboard.boxes["reliability"], dashboard.export, dashboard.heat, dashboard.errors, dashboard.grid]
    assert [each for each in dict.fromkeys(visited) if each in wanted] == wanted
    assert not dashboard.empty.isVisible()


@pytest.mark.parametrize("is_dark", [False, True], ids=["light", "dark"])
def test_text_can_be_read_on_the_strongest_tile_of_each_tone(is_dark):
    for tone in ("green", "blue", "yellow", "orange", "red", "purple"):
        mixed = zip(rgb(f"{tone}_fill", is_dark), rgb("surface", is_dark), strict=True)
        tile = [STRONGEST * tint + (1 - STRONGEST) * under for tint, under in mixed]
        assert contrast(rgb("text", is_dark), tile) >= 4.5, tone
