"""Cases in the Lab page, worked as a user would."""

import json

import pytest
from PySide6.QtWidgets import QPlainTextEdit

from codeagent_eval.lab.cases.kind import Mode
from codeagent_eval.lab.runs import RunState
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.lab.cases import outline
from codeagent_eval.ui.lab.cases.editor import CaseEditor
from codeagent_eval.ui.lab.cases.repository_dialogs import DraftDialog
from codeagent_eval.ui.lab.cases.run_dialog import CaseRunDialog
from codeagent_eval.ui.lab.cases.tree import FileTree
from codeagent_eval.ui.shared.consent import ConsentDialog
from codeagent_eval.ui.widgets.dialogs import MessageDialog
from tests.support.cases import FIX, LOOK, check, playing, write_case
from tests.support.inspection import clipped, name_of, out_of_order, tab_stops
from tests.support.model_server import Reply
from tests.support.shop_repository import TEST, Shop
from tests.ui.test_lab import Lab

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def opened(start):
    def open_case(path):
        lab = Lab(start())
        lab.board.show_view("cases")
        lab.driver.window.pages.take_files([str(path)])
        lab.driver.wait(lambda: lab.board.cases.tree.current and lab.board.cases.tree.current.path == path)
        lab.driver.settle()
        return lab

    return open_case


def editor_of(lab):
    lab.driver.click(lab.board.cases.edit)
    return lab.driver.dialog(CaseEditor)


def order(lab, mode):
    lab.driver.click(lab.board.new)
    dialog = lab.driver.dialog(CaseRunDialog)
    lab.driver.click(dialog.mode.buttons[mode])
    return dialog


def press(lab, button):
    lab.driver.click(button)
    lab.driver.settle()


def test_from_the_browser_to_a_trials_checks_diff_and_session(opened, tmp_path):
    lab = opened(write_case(tmp_path, task={"id": "<b>slow</b>", "desc": "Mend <i>it</i>, since orders time out."}))
    browser = lab.board.cases
    assert len(browser.entries) == 7
    assert all(each in lab.driver.text(browser) for each in ("<b>slow</b>", "Mend <i>it</i>", "ONLY-IN-THE-GRADERS"))
    assert browser.findChild(QPlainTextEdit).toPlainText() == "host: db\ntimeout: 5000"
    press(lab, browser.check)
    assert "Sound\nIt fails untouched, and passes after its solution." in lab.driver.text(browser)
    lab.driver.click(order(lab, Mode.REPLAY).start)
    lab.until(RunState.FINISHED)
    assert lab.cells() == ["Passed"]
    lab.choose(0)
    assert all(each in lab.driver.text(lab.view.trial) for each in ("2 of 2 passed", "1 file changed"))
    files = lab.view.trial.findChild(FileTree)
    assert files.findChild(QPlainTextEdit).toPlainText().endswith("-timeout: 5000\n+timeout: 47000")
    lab.board.show_view("review")
    lab.driver.settle()
    lab.board.show_view("runs")
    lab.follow("Open as a session")
    lab.driver.wait(lambda: lab.driver.session_state.selected and lab.driver.session_state.selected.tool_calls == 2)


def test_a_passing_trial_supplies_the_solution(opened, tmp_path, judge, server):
    server.script["other"], path = playing(LOOK, FIX), write_case(tmp_path, reference_solution=[])
    lab = opened(path)
    lab.send(order(lab, Mode.MODEL).start)
    lab.until(RunState.FINISHED)
    lab.choose(0)
    lab.follow("Use as the case's solution…")
    editor = lab.driver.dialog(CaseEditor)
    lab.driver.wait(lambda: editor.checked)
    assert editor.checked.is_sound
    press(lab, editor.save)
    assert [each["tool"] for each in json.loads(path.read_text())["reference_solution"]] == ["Read", "Edit"]


def test_a_rejected_key_is_explained_above_the_table(opened, tmp_path, judge, server):
    server.script["other"] = Reply("Invalid API key", status=401)
    lab = opened(write_case(tmp_path))
    lab.send(order(lab, Mode.MODEL).start)
    lab.until(RunState.FINISHED)
    assert all(each in lab.driver.text(lab.view.notes) for each in ("openai/local: ", "401", "choose New run"))
    lab.driver.click(lab.board.new)
    ticked = [path.name for path, box in lab.driver.dialog(CaseRunDialog).boxes.items() if box.isChecked()]
    assert ticked == ["case.json"]


def test_an_agent_starts_only_after_a_yes(opened, tmp_path):
    case = write_case(tmp_path, init_commands=[{"command": "echo <b>a\u202e"}])
    lab, started = opened(case), tmp_path / "started"
    dialog = order(lab, Mode.AGENT)
    press(lab, dialog.start)
    assert "command is empty" in dialog.error.text()
    dialog.command.setText(f"touch {started}")
    press(lab, dialog.start)
    asking = lab.driver.dialog(MessageDialog)
    assert ("your login" in asking.text.text(), started.exists()) == (True, False)
    assert asking.findChild(QPlainTextEdit).toPlainText() == "timeout, set-up:\n  | echo <b>a<U+202E>"
    lab.driver.click(asking.confirm)
    lab.until(RunState.FINISHED)
    lab.choose(0)
    assert started.exists()
    assert "Found\nIt is not there. The nearest is line 2" in lab.driver.text(lab.view.trial)


def test_a_requests_row_makes_a_case_from_the_repository(start, tmp_path):
    shop = Shop(tmp_path)
    shop.fix_pages(test=TEST.replace("import pages", "import pages\nimport third_party"))
    shop.commit()
    shop.ask("Call it the corner shop.")
    shop.write("names.py", "NAME = 'corner shop'\n")
    shop.finish()
    driver = start(scope=Scope(sources=(str(shop.source()),)))
    driver.open("s1")
    driver.click(driver.panel.verdict.requests.rows[0].make_case)
    asking = driver.dialog(DraftDialog)
    asking.lend.setChecked(False)
    driver.click(asking.confirm)
    editor = driver.dialog(CaseEditor)
    shown = driver.text(editor)
    assert all(each in shown for each in ("request 1 of 2", "Cannot be checked", "Error with nothing done"))
    assert "Fails with nothing done" not in shown

    driver.click(editor.lend)
    driver.click(editor.check)
    approval = driver.dialog(MessageDialog)
    assert "borrows the project's installed dependencies" in driver.text(approval)
    driver.click(approval.confirm)
    driver.wait(lambda: editor.checked)
    assert "install it in the project" in editor.checked.summary
    driver.click(editor.save)
    browser = driver.window.lab.board.cases
    driver.wait(lambda: f"at commit {shop.first[:10]}" in driver.text(browser))


def test_make_a_test_case_of_a_bad_session(start):
    driver = start(scope=Scope(demo=True))
    driver.open("demo-migration")
    driver.click(driver.panel.header.toolbar.make_case)
    editor = driver.dialog(CaseEditor)
    assert all(each in driver.text(editor) for each in ("Needs a solution", "Bad solution fails", "never opened"))
    editor.reject()
    driver.dialog(MessageDialog).reject()
    editor.parts.add_entry(outline.STEPS)
    editor.parts.form.fields["Tool"].setCurrentText("Write")
    editor.parts.form.fields["file_path"].setText("scripts/backfill_region.py")
    editor.parts.form.fields["content"].setPlainText("print('done')\n")
    assert editor.checked is None
    driver.click(editor.check)
    driver.settle()
    assert editor.checked.is_sound
    driver.click(editor.save)
    browser = driver.window.lab.board.cases
    driver.wait(lambda: browser.tree.current.path.parent == driver.app.paths.cases)
    assert browser.tree.current.case.solution[0].input == {
        "file_path": "scripts/backfill_region.py",
        "content": "print('done')\n",
    }


def test_from_the_keyboard_a_bad_session_becomes_a_case_that_two_models_attempt(start, judge, server):
    server.script["other"] = playing()
    driver = start(scope=Scope(demo=True))
    driver.window.resize(1024, 640)
    driver.open("demo-migration")
    driver.press("K", control=True)
    driver.type("make a test case")
    driver.press("Return")
    driver.wait(driver.dialog(CaseEditor).isActiveWindow)
    driver.press("Return", control=True)
    dialog = driver.dialog(CaseRunDialog)
    driver.wait(dialog.isActiveWindow)
    for key in ("Space", "Return"):  # adds a model, and tries to start without its name
        driver.press(key)
    assert dialog.error.text() == "Finish the model's name after “openai/”."
    stops = tab_stops(dialog)
    assert (out_of_order(stops), all(map(name_of, stops)), clipped(dialog)) == ([], True, [])
    dialog.contestants.models[1].model.setFocus()
    driver.type("other")
    driver.press("Return")
    driver.wait(driver.dialog(ConsentDialog).isActiveWindow)
    driver.press("Return")
    runner = driver.window.lab.board.runner
    driver.wait(lambda: runner.sheet and runner.sheet.results.progress.state is RunState.FINISHED)
    assert [each.failed for each in runner.sheet.tallies] == [1, 1]
    assert sorted(each.body["model"] for each in server.calls) == ["local", "other"]


def test_the_editor_keeps_what_it_does_not_know_and_refuses_what_would_not_load(opened, tmp_path):
    path, mine = tmp_path / "short.json", check("file_exists", path="a") | {"weight": 2}
    files = [{"path": "a.bat", "content": "x\u00a0y\r\n", "mode": "dos"}]
    path.write_text(json.dumps({"query": "Make a.", "environment": files, "grader": {"checks": [mine]}, "tags": ["x"]}))
    lab = opened(path)
    editor = editor_of(lab)
    editor.parts.outline.choose(lambda each: each.section is outline.FILES)
    editor.parts.form.fields["Content"].appendPlainText("z")
    editor.parts.add_entry(outline.CHECKS)
    editor.parts.outline.choose(lambda each: each.section is outline.FILES)
    press(lab, editor.save)
    assert editor.parts.form.fields["path"].text() == ""
    assert editor.error.text() == "graders[0].checks[1].params: “path” is missing or empty. Fill it in."
    press(lab, editor.parts.up)
    press(lab, editor.parts.remove)
    editor.parts.outline.choose(lambda each: each.entry is editor.document)
    text = editor.parts.json.toPlainText()
    editor.parts.json.appendPlainText("}")
    editor.parts.outline.choose(lambda each: each.section is outline.CHECKS)
    assert (editor.parts.json.toPlainText(), "line" in editor.error.text()) == (text + "\n}", True)
    editor.parts.json.undo()
    press(lab, editor.save)
    saved = json.loads(path.read_text())
    assert saved["environment"] == [files[0] | {"content": "x\u00a0y\r\n\r\nz"}]
    assert (saved["tags"], saved["graders"][0]["checks"], saved["quality_analysis"]["file_count"]) == (["x"], [mine], 1)


def test_what_is_taken_back_in_the_editor_is_not_saved(opened, tmp_path):
    lab = opened(path := write_case(tmp_path))
    before, editor = json.loads(path.read_text()), editor_of(lab)
    editor.parts.outline.choose(lambda each: each.entry.get("input") == FIX[1])
    for tool in ("Bash", "Edit"):
        editor.parts.form.fields["Tool"].setCurrentText(tool)
    editor.parts.outline.choose(lambda each: each.entry is editor.document)
    editor.parts.json.find("Orders")
    editor.parts.json.insertPlainText("Invoices")
    press(lab, editor.check)
    editor.parts.json.undo()
    press(lab, editor.save)
    assert json.loads(path.read_text()).items() > before.items()


def test_saving_overwrites_neither_a_bundled_case_nor_another_programs_change(opened, tmp_path):
    lab = opened(path := write_case(tmp_path))
    editor, changed = editor_of(lab), write_case(tmp_path, mine=1).read_text()
    press(lab, editor.save)
    lab.refocus()
    lab.board.cases.tree.choose(lambda each: each.path.name == "page-count.json")
    press(lab, editor_of(lab).save)
    assert path.read_text() == changed
    assert sorted(each.name for each in lab.driver.app.paths.cases.glob("[!.]*")) == [
        "Edit_D2_page_count.json",
        "timeout.json",
    ]


def test_a_case_that_has_broken_says_why_and_leaves_the_list_without_being_deleted(opened, tmp_path):
    lab = opened(path := write_case(tmp_path))
    write_case(tmp_path, environment=None)
    browser = lab.board.cases
    browser.load()
    lab.driver.settle()
    assert ("“environment” is missing" in lab.driver.text(browser), browser.run.isEnabled()) == (True, False)
    press(lab, browser.remove)
    assert (len(browser.entries), path.exists()) == (6, True)
