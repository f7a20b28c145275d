"""Tests the Changes tab, and what the list, the search box and the palette make of files, commits and fates."""

import pytest
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMenu

from codeagent_eval.core.model.changes import DiffHunk, Fate, FileChange, SessionChanges, SessionCommit
from codeagent_eval.transcript.diff_rows import RowKind, diff_rows
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import ClaudeLog
from tests.support.inspection import clipped, name_of, out_of_order, tab_stops
from tests.support.repositories import DAY
from tests.support.shop import NEW_RATE, OLD_RATE, PULL_REQUEST, Shop, code


class Browser(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def open(self, url):
        self.opened.append(url.toString())


@pytest.fixture
def browser():
    browser = Browser()
    for scheme in ("https", "file"):
        QDesktopServices.setUrlHandler(scheme, browser, "open")
    yield browser
    for scheme in ("https", "file"):
        QDesktopServices.unsetUrlHandler(scheme)


@pytest.fixture
def shop(tmp_path, projects):
    return Shop(tmp_path, projects)


def open_changes(ui, native_id):
    ui.open(native_id)
    ui.window.commands.run("changes")
    return loaded(ui)


def loaded(ui):
    ui.wait(lambda: ui.panel.changes and ui.panel.changes.changes)
    ui.settle()
    return ui.panel.changes


def paths(page):
    return sorted(file.path for file in page.pane.model.files)


def listed(ui):
    return [row.native_id for row in ui.window.sessions.sidebar.model.rows]


def cited_call(ui):
    ui.wait(lambda: ui.panel.transcript and ui.panel.transcript.rows.transcript)
    ui.settle()
    page = ui.panel.transcript
    return page.rows.transcript.item(page.view.currentIndex().row()).call


def test_the_tab_shows_the_fate_above_the_diff_in_the_smallest_window(start, shop, browser):
    ui = start()
    ui.window.resize(1024, 640)
    assert ui.panel.changes is None
    ui.open("tax")
    ui.press("D", control=True)  # "Reviewed" makes the line of tabs as full as it gets.
    ui.press("4", control=True)
    page = loaded(ui)
    header = page.header
    (commit,) = header.commit_rows
    assert (header.fate.text(), header.branch.text()) == ("Shipped", "main")
    assert header.lines.text() == "7 lines written → 7 committed → 7 surviving"
    assert (commit.subject.text(), commit.status.text()) == ("Add the levy", "on main")
    assert page.totals.text() == "2 files · +7 −1"
    assert OLD_RATE + NEW_RATE in page.view.toPlainText()
    assert page.view.height() > 280
    assert page.pane.file_chooser.isVisible()
    stops = tab_stops(ui.window)
    assert (list(clipped(ui.window)), list(out_of_order(stops)), all(map(name_of, stops))) == ([], [], True)

    ui.click(commit.hash)
    assert ui.qapp.clipboard().text() == shop.commit
    assert browser.opened == []
    ui.click(header.pull_requests)
    assert browser.opened == [PULL_REQUEST]
    ui.click(commit.step)
    assert "git commit" in cited_call(ui).command


def test_a_hunk_leads_to_its_step_by_mouse_and_by_keyboard(start, shop):
    ui = start()
    ui.window.resize(1360, 860)
    page = open_changes(ui, "tax")
    place = next(place for place, _, step in page.view.link_places() if step == 5)
    ui.click(page.view.viewport(), place.center())
    assert cited_call(ui).paths[0].endswith("rates.py")
    ui.press("Escape")
    ui.settle()
    assert ui.window.navigator.tab is Tab.CHANGES
    assert page.view.hasFocus()
    ui.press("F7")
    assert page.pane.files.currentIndex().data() == "src/tax.py"
    ui.press("Down")
    ui.qtbot.keyClick(page.view, Qt.Key.Key_End, Qt.KeyboardModifier.ShiftModifier)
    ui.press("C", control=True)
    assert ui.qapp.clipboard().text() == "def tax_0(order):"
    assert page.view.textCursor().block().layout().formats()[0].format.foreground().color() == ui.theme.color("purple")
    ui.press("Return")
    assert cited_call(ui).paths[0].endswith("tax.py")


def test_a_requests_row_leads_to_its_changes_until_another_session_is_chosen(start, shop):
    ui = start()
    ui.open("tax")
    ui.click(ui.panel.verdict.requests.rows[1].changes)
    page = loaded(ui)
    assert (page.requests.currentText(), paths(page)) == ("Request 2: Now raise the rate", ["src/rates.py"])
    ui.window.commands.run("copy-diff")
    assert ui.qapp.clipboard().text().endswith(f"-{OLD_RATE}+{NEW_RATE}")
    page.requests.setFocus()
    ui.press("Up")
    assert paths(loaded(ui)) == ["src/tax.py"]
    ui.press("Up")
    ui.open("draft")  # The whole of the first session is still being read.
    assert (page.requests.currentText(), paths(loaded(ui))) == ("The whole session", ["src/discount.py"])


def test_the_tab_and_the_list_follow_the_log_and_the_repository(start, shop):
    ui = start()
    page = open_changes(ui, "draft")
    assert page.changes.fate is Fate.UNCOMMITTED
    shop.write(shop.draft.user("And coupons"), "src/coupon.py", code("coupon")).reply("Done.").write(shop.logs)
    ui.window.commands.run("refresh")
    ui.wait(lambda: paths(page) == ["src/coupon.py", "src/discount.py"])
    shop.repository.clock += DAY
    shop.repository.commit("Add discounts")
    ui.window.commands.run("refresh")
    ui.wait(lambda: page.header.fate.text() == "Shipped")
    assert [row.subject.text() for row in page.header.commit_rows] == ["Add discounts"]
    assert not page.header.commit_rows[0].step.isVisible()


def test_a_moved_repository_can_be_located(start, shop, tmp_path):
    moved = shop.repository.path.rename(tmp_path / "moved")
    ui = start()
    page = open_changes(ui, "tax")
    assert (page.changes.fate, paths(page)) == (Fate.UNKNOWN, ["src/rates.py", "src/tax.py"])

    def locate(folder):
        ui.click(page.header.locate)
        dialog = ui.dialog(QFileDialog)
        dialog.filesSelected.emit([str(folder)])
        dialog.reject()
        ui.settle()

    locate(tmp_path / "nowhere")
    assert page.empty.title.text() == "The changes cannot be shown"
    ui.click(page.empty.action)
    loaded(ui)
    locate(moved)
    assert loaded(ui).changes.fate is Fate.SHIPPED


def test_the_setting_keeps_the_app_out_of_repositories(start, shop):
    ui = start()
    page = open_changes(ui, "tax")
    ui.window.commands.run("sources")
    dialog = ui.dialog(SettingsDialog)
    dialog.sources.read_repositories.setChecked(False)
    ui.click(dialog.save)
    ui.wait(lambda: page.changes and page.changes.fate is Fate.UNKNOWN)
    assert not ui.app.settings.read_repositories
    assert page.header.settings.isVisible()
    assert paths(page) == ["src/rates.py", "src/tax.py"]


def test_what_the_log_cannot_show_is_said_and_linked(start, projects):
    ClaudeLog("chat").user("What is a levy?").reply("A tax.").write(projects)
    ClaudeLog("tidy").user("Tidy up").tool("Bash", command="ruff format .").reply("Done.").write(projects)
    ui = start()
    page = open_changes(ui, "chat")
    assert page.empty.isVisible()
    assert not page.unlisted.isVisible()
    assert not ui.window.commands.actions["copy-diff"].isEnabled()
    open_changes(ui, "tidy")
    assert page.unlisted.message.text() == "A formatter ran, and the log does not show what it changed."
    ui.click(page.unlisted.link)
    assert cited_call(ui).command == "ruff format ."


def test_a_files_note_leads_to_the_step_that_the_log_does_not_show(start, shop):
    shop.draft.tool("Bash", command="ruff format src/discount.py").write(shop.logs)
    ui = start()
    view = open_changes(ui, "draft").view
    place = next(place for place, row, _ in view.link_places() if row.kind is RowKind.NOTE)
    ui.click(view.viewport(), place.center())
    assert cited_call(ui).command == "ruff format src/discount.py"


def test_many_commits_fold_and_only_https_is_offered(start, shop, browser):
    ui = start()
    header = open_changes(ui, "tax").header
    commits = [SessionCommit(hash=f"{n:040x}", subject="<b>Undo</b>", reverted_by="abcdef012") for n in range(40)]
    commits[-1] = SessionCommit(hash="f" * 40, subject="The squash", in_repository=True, reverted_by="abcdef012")
    urls = ["file:///tmp/run/1", PULL_REQUEST, "https://example.com/a&b/pull/3"]
    header.show_changes(SessionChanges(fate=Fate.REVERTED, commits=commits, pull_requests=urls))
    header.fit(400)
    assert (header.commit_rows, header.all_commits.text()) == ([], "Show all 40 commits")
    header.fit(800)
    assert len(header.commit_rows) == 3
    assert header.commit_rows[0].subject.text() == "The squash"
    ui.settle()
    ui.click(header.all_commits)
    assert [row.status.text() for row in header.commit_rows] == ["reverted by abcdef0"] * 40
    ui.click(header.pull_requests)
    menu = header.findChild(QMenu)
    for action in menu.actions():
        action.trigger()
    menu.close()
    assert browser.opened == urls[1:]


def test_a_long_diff_is_inserted_in_parts_and_coloured_only_on_screen(start, shop):
    ui = start()
    page = open_changes(ui, "tax")
    hunk = DiffHunk(text="@@\n" + "+total = price * 2\n" * 100, steps=[2], new_start=1)
    page.pane.show_diff(diff_rows([FileChange(path=f"f{n}.py", hunks=[hunk]) for n in range(500)], []))
    view = page.view
    assert view.blockCount() < 10_000
    page.pane.files.setCurrentIndex(page.pane.model.index(499))
    ui.settle()
    assert view.blockCount() == len(view.diff.rows)
    assert (view.firstVisibleBlock().text(), view.current_row.kind) == ("f499.py", RowKind.FILE)
    assert view.document().findBlockByNumber(25_000).layout().formats() == []


def test_the_list_shows_and_filters_by_fate(start, shop):
    ui = start()
    sidebar = ui.window.sessions.sidebar
    ui.wait(lambda: all(row.fate for row in sidebar.model.rows))
    assert "Fate of the work: Shipped" in sidebar.model.index(1).data(Qt.ItemDataRole.AccessibleTextRole)
    menu = sidebar.filters.filter.menu()
    menu.aboutToShow.emit()
    fates = next(each for each in menu.findChildren(QMenu) if each.title() == "Fate of the work")
    next(action for action in fates.actions() if action.text() == "Shipped").trigger()
    assert (listed(ui), sidebar.filters.active.text()) == (["tax"], "Shipped")


def test_the_search_box_and_the_palette_find_a_file_or_a_commit(start, shop):
    ui = start()
    sidebar = ui.window.sessions.sidebar
    ui.wait(lambda: all(row.fate for row in sidebar.model.rows))
    sidebar.search.setText(shop.commit)
    ui.wait(lambda: listed(ui) == ["tax"])
    ui.wait(lambda: ui.window.session_filter.snippet("claude-code:tax").startswith("Its work is in commit"))
    sidebar.search.clear()
    ui.open("draft")
    ui.press("K", control=True)
    ui.type("src/rates.py")
    ui.settle()
    first = ui.window.command_palette.model.index(0)
    assert first.data(Qt.ItemDataRole.AccessibleDescriptionRole) == "Changed src/rates.py"
    ui.press("Return")
    assert ui.session_state.selected.native_id == "tax"
    assert ui.window.shell.navigator.tab is Tab.CHANGES
