import threading

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from codeagent_eval.core.model.comparison import CRITERIA, Strategy
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from tests.support.claude_log import simple_log
from tests.support.comparing import answer, prefers, prefers_first, shown
from tests.support.model_server import Reply
from tests.support.troubled import failing_log


@pytest.fixture
def files(tmp_path):
    for name, text in (("a.py", "return sum(items)"), ("b.py", "return eval(items)")):
        (tmp_path / name).write_text(text)
    return [tmp_path / "a.py", tmp_path / "b.py"]


@pytest.fixture
def open_with(start):
    def open_with(paths=(), task="Add up"):
        driver = start()
        driver.window.commands.actions["compare-candidates"].trigger()
        driver.wait(driver.qapp.focusWidget)
        driver.type(task)
        drop(driver, paths)
        return driver, driver.window.compare.candidates

    return open_with


def drop(driver, paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(each)) for each in paths])
    action, button, keys = Qt.DropAction.CopyAction, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    driver.window.dropEvent(QDropEvent(QPointF(), action, data, button, keys))
    driver.settle()


def run(driver):
    driver.press("Return", control=True)
    driver.settle()


def names(view):
    return [each.candidate.name for each in view.form.columns.all]


def test_files_and_text_get_a_heat_table_and_each_strategy_costs_nothing_more(open_with, files, judge):
    worth = {"sum": [100, 100, 60, 60, 60, 60, 60, 60], "eval": [50, 50, 70, 70, 70, 70, 70, 70], "loop": 55}

    def score(call):
        words = {letter: next(it for it in worth if it in text) for letter, text in shown(call).items()}
        return answer({at: worth[it] for at, it in words.items()}, next(at for at in words if words[at] == "loop"))

    judge.script["other"] = score
    driver, view = open_with(files)
    driver.click(view.form.from_text)
    driver.type("a loop")
    run(driver)
    assert "a.py wins\nIts weighted sum is 76, against 62 for b.py." in driver.text(view)
    row = view.verdict.table.rows[list(CRITERIA).index("readability")]
    assert [(each.text(), each.is_best) for each in row] == [("60", False), ("70", True), ("55", False)]
    for strategy, headline in ((Strategy.VOTE, "b.py wins"), (Strategy.BEST, "Text 1 wins")):
        driver.click(view.controls.strategy.buttons[strategy])
        assert view.verdict.headline.text() == headline
    assert len(judge.calls) == 3
    driver.click(view.controls.again)
    driver.settle()
    assert (len(judge.calls), driver.app.settings.sources) == (6, ())


def test_nothing_is_sent_before_the_user_has_seen_where_it_goes(open_with, files, server, write_settings):
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": server.url})
    server.script["other"] = prefers_first
    driver, view = open_with(files)
    run(driver)
    dialog = driver.dialog(ConsentDialog)
    driver.click(dialog.reveal)
    assert server.host in driver.text(dialog)
    assert "return eval(items)" in dialog.text.toPlainText()
    dialog.reject()
    assert (view.is_running, server.calls) == (False, [])
    driver.click(view.controls.run)
    driver.click(driver.dialog(ConsentDialog).send)
    driver.settle()
    assert "A tie\nIn every order the judge preferred whichever candidate was in position 1" in driver.text(view)
    driver.click(view.controls.again)
    driver.settle()
    driver.window.commands.run("compare-preview")
    driver.dialog(ConsentDialog).reject()
    assert (len(server.calls), view.verdict.isVisible()) == (4, True)


def test_a_wait_is_shown_and_can_be_cancelled(open_with, files, judge):
    limited = Reply(status=429, headers={"retry-after": "50"})
    judge.script["other"] = lambda call: limited if "eval" in shown(call)["A"] else prefers_first(call)
    driver, view = open_with(files)
    driver.click(view.controls.run)
    driver.wait(lambda: all(words in driver.text(view) for words in ("rate limit", "1 of 2 orders finished")))
    driver.click(view.controls.cancel)
    driver.settle()
    assert (view.result, view.progress.isVisible(), view.controls.run.isEnabled()) == (None, False, True)
    assert len(judge.calls) == 2


def test_a_result_says_when_the_form_has_moved_on_and_files_are_read_anew(open_with, files, judge):
    gate = threading.Event()
    judge.script["other"] = lambda call: Reply(prefers("sum(")(call), gate=gate)
    driver, view = open_with(files)
    driver.click(view.controls.run)
    driver.wait(lambda: len(judge.calls) == 2)
    driver.type(" quickly")
    gate.set()
    driver.settle()
    assert (view.result.winner, view.stale.isVisible()) == ("a.py", True)
    files[0].write_text("return 0")
    files[1].write_text("return sum(items)")
    run(driver)
    assert (view.result.winner, view.stale.isVisible()) == ("b.py", False)
    assert view.form.columns.all[0].editor.toPlainText() == "return 0"


def test_an_unreadable_answer_is_unscored_and_a_bad_key_says_what_to_fix(open_with, files, judge):
    driver, view = open_with(files)
    run(driver)
    assert (view.verdict.headline.text(), view.verdict.table.isVisible()) == ("Unscored", False)
    judge.script["other"] = Reply(status=401)
    run(driver)
    assert "rejected the API key" in driver.text(view.notice)
    assert not view.verdict.isVisible()


def test_with_no_judge_it_leads_to_the_settings(open_with, files):
    driver, view = open_with(files)
    run(driver)
    assert "needs a judge" in driver.text(view.notice)
    driver.click(view.notice.action)
    driver.dialog(SettingsDialog).reject()


def test_sessions_join_from_the_list_and_the_picker(start, projects, judge):
    for log in (simple_log("good"), failing_log()):
        log.write(projects)
    judge.script["other"] = prefers("return total + 1")
    driver = start()
    driver.open("failing")
    driver.window.commands.run("compare-add")
    driver.settle()
    view = driver.window.compare.candidates
    driver.click(view.form.from_session)
    driver.press("Return")
    driver.settle()
    assert view.form.task.toPlainText() == "Fix the cart total"
    assert "pytest -q" in view.form.columns.all[0].editor.toPlainText()
    run(driver)
    assert view.result.winner == "Fix the cart total"


def test_the_form_names_what_it_cannot_take(open_with, files, tmp_path, judge):
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    driver, view = open_with([files[0], tmp_path / "logo.png"])
    problem = view.form.problem.message
    assert (names(view), "logo.png is not text" in problem.text()) == (["a.py"], True)
    run(driver)
    assert "two to six" in problem.text()
    driver.click(view.form.from_text)
    run(driver)
    assert "Text 1 is empty" in problem.text()
    copies = [tmp_path / str(n) / "a.py" for n in range(5)]
    for each in copies:
        each.parent.mkdir()
        each.write_text("x")
    drop(driver, copies)
    assert names(view) == ["a.py", "Text 1", "a.py (2)", "a.py (3)", "a.py (4)", "a.py (5)"]
    assert ("At most 6" in problem.text(), view.form.from_files.isEnabled(), judge.calls) == (True, False, [])
    driver.click(view.form.columns.all[0].remove)
    assert (len(names(view)), view.form.from_files.isEnabled()) == (5, True)


def test_a_long_paste_is_kept_whole_and_a_huge_one_refused(open_with):
    driver, view = open_with()
    driver.click(view.form.from_text)
    (column,) = view.form.columns.all
    for text in ("x = 1\n" * 200_000, "x = 1\n" * 20_000 + "end"):
        driver.qapp.clipboard().setText(text)
        driver.press("V", control=True)
        assert ("1 MB" in driver.text(view)) == (column.candidate.text == "") == (not text.endswith("end"))
    assert (column.candidate.text, column.size_note.text()) == (text, "20,001 lines, shown in part")


def test_tab_reaches_every_control_of_each_page(open_with, files, projects):
    def reached():
        widgets = set()
        for _ in range(60):
            driver.press("Tab")
            widgets.add(driver.qapp.focusWidget())
        return widgets

    for log in (simple_log("good"), failing_log()):
        log.write(projects)
    driver, view = open_with(files)
    page, sidebar = driver.window.compare, driver.window.sessions.sidebar
    assert {
        page.tabs,
        view.controls.run,
        view.controls.strategy.buttons[Strategy.WEIGHTED],
        *(widget for each in view.form.columns.all for widget in (each.remove, each.editor)),
    } <= reached()
    page.show_view(page.sessions)
    assert {page.tabs, page.sessions.swap_button, *(each.choose for each in page.sessions.slots)} <= reached()
    driver.press("0", control=True)
    assert {sidebar.search, sidebar.list} <= reached()
