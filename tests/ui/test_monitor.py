import csv
import os
from datetime import date

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit

from codeagent_eval.analysis import kinds
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.ui.monitor import words
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog
from tests.support.host_db import HostDb
from tests.support.monitored import HOUR, OPUS, SONNET, days_ago, looper, overloaded, spender, timed_call

HOSTILE = "=cmd|<b>x</b>"


@pytest.fixture
def week(projects):
    spender("cheap", days_ago(2), input=100_000, output=0).write(projects)
    spender("dear", days_ago(2), input=300_000, output=0).write(projects)
    spender("opus", days_ago(2), OPUS, "/home/dev/blog", input=100_000, output=0).write(projects)
    spender("later", days_ago(1), input=10_000, output=0).write(projects)
    spender("old", days_ago(50), input=10_000, output=0).write(projects)


def watch(driver, view="spend"):
    driver.wait(lambda: driver.session_state.scanner.last)
    driver.window.commands.run(f"monitor-{view}")
    driver.wait(lambda: driver.window.monitor.board)
    driver.settle()
    return driver.window.monitor.board.view


def listed(driver):
    driver.settle()
    assert driver.window.pages.current == "sessions"
    return [each.native_id for each in driver.window.sessions.sidebar.model.rows]


def cells(section, column=0):
    model = section.grid.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def chosen_span(driver):
    driver.wait(lambda: driver.panel.trace and driver.panel.trace.is_built and not driver.window.navigator.trace_target)
    driver.settle()
    row = driver.panel.trace.model.shown.rows[driver.panel.trace.view.chosen]
    return row.name, row.subject


def exported(driver, button, path):
    driver.click(button)
    dialog = driver.dialog(QFileDialog)
    dialog.focusWidget().setText(str(path))
    dialog.accept()
    driver.settle()
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_usual_period_says_what_it_leaves_out(start, week):
    driver = start()
    watch(driver)
    filters = driver.window.monitor.board.filters
    assert filters.older.text() == "1 older session"
    driver.click(filters.older)
    driver.settle()
    assert (filters.selection.period, filters.older.isVisible()) == (None, False)


def test_the_most_expensive_session_of_a_day_is_two_clicks_away(start, week):
    driver = start()
    driver.click(driver.window.pages.buttons["monitor"])
    view = watch(driver)
    assert (view.cost.card.value.text(), cells(view.table)) == ("$1.73", [SONNET, OPUS])
    assert "API list price" in driver.text(view.cost)
    driver.click(view.chart.view.viewport(), view.chart.point_of(27, 0))
    assert (listed(driver), driver.session_state.selected.native_id) == (["dear", "cheap"], "dear")
    assert driver.window.sessions.sidebar.filters.active.text().startswith(SONNET)

    watch(driver)
    driver.click(view.chart.view.viewport(), QPoint(view.chart.point_of(28, 0).x(), 20))  # above a low bar
    assert listed(driver) == ["later"]
    driver.click(driver.window.sessions.sidebar.filters.clear)
    assert (len(listed(driver)), driver.window.session_filter.query.order) == (5, "newest")


def test_charts_and_tables_work_from_the_keyboard(start, week):
    driver = start()
    view = watch(driver)
    view.chart.setFocus()
    for key in ("Left", "Up", "Up"):
        driver.press(key)
    assert view.chart.readout.text().startswith(OPUS)
    assert ": $0.50 · " in view.chart.readout.text()
    driver.press("Return")
    assert listed(driver) == ["opus"]

    watch(driver)
    view.table.grid.setFocus()
    driver.press("Right")
    assert cells(view.table) == [OPUS, SONNET]
    for key in ("End", "Return"):
        driver.press(key)
    assert listed(driver) == ["dear", "cheap", "later"]


def test_from_the_keyboard_to_the_most_expensive_step_of_the_project_that_cost_most(start, projects):
    steady = ClaudeLog("steady", days_ago(2)).user("Go on")
    for _ in range(4):
        steady.reply("A little.", model=SONNET, tokens=usage(input=60_000, output=0))
    steady.write(projects)
    spike = spender("spike", days_ago(2), input=1000, output=0)
    spike.reply("A lot.", model=SONNET, tokens=usage(input=100_000, output=0)).write(projects)
    spender("blog", days_ago(1), cwd="/home/dev/blog", input=150_000, output=0).write(projects)
    driver = start()
    driver.wait(lambda: driver.session_state.scanner.last)
    driver.press("K", control=True)
    driver.type("spend by project")
    driver.press("Return")
    driver.wait(lambda: driver.window.monitor.board)
    driver.settle()
    table = driver.window.monitor.board.view.table
    assert (cells(table), cells(table, 8), table.grid.hasFocus()) == (["shop", "blog"], ["$0.30", "$0.45"], True)
    driver.qtbot.keyClick(table.grid, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert (listed(driver), chosen_span(driver)[1]) == (["spike", "steady"], "A lot.")
    watch(driver)
    table.grid.setFocus()
    driver.press("Return")
    assert listed(driver) == ["steady", "spike"]


def test_the_header_is_there_before_the_totals_and_a_tab_chosen_then_holds(start, week):
    driver = start()
    driver.window.pages.open("monitor")
    page = driver.window.monitor
    assert (page.board, page.header.tabs.isVisible()) == (None, True)
    page.show_view("live")
    driver.wait(lambda: page.board)
    driver.settle()
    assert "Recent sessions" in driver.text(page)


def test_an_axis_of_small_sums_has_no_label_twice(start, projects):
    spender("small", days_ago(1), input=4500, output=0).write(projects)
    (ticks,) = watch(start()).chart._amounts._tickLevels
    assert [text for _, text in ticks] == ["$0", "$0.01", "$0.02"]


def test_filters_narrow_the_figures_and_the_sessions_behind_them(start, week):
    driver = start()
    view, board = watch(driver), driver.window.monitor.board
    board.filters.period.choose(None)
    board.filters.project.choose("/home/dev/shop")
    driver.click(view.by.buttons["agent"])
    driver.settle()
    assert (view.cost.card.value.text(), cells(view.table)) == ("$1.26", ["Claude Code"])
    driver.click_row(view.table.grid, 0)
    assert listed(driver) == ["dear", "cheap", "later", "old"]

    watch(driver)
    board.filters.model.choose(OPUS)
    driver.settle()
    assert "Nothing matches" in driver.text(board)
    driver.click(board.notice.action)
    driver.settle()
    assert (view.isVisible(), view.cost.card.value.text()) == (True, "$1.76")


def test_it_follows_the_logs_and_keeps_the_users_place(start, week, projects):
    driver = start()
    view = watch(driver)
    view.table.grid.setCurrentIndex(view.table.grid.model().index(1, 0))
    spender("new", now_ms() - 5000, OPUS, input=1_000_000, output=0).write(projects)
    driver.wait(lambda: cells(view.table) == [OPUS, SONNET])
    assert view.table.grid.currentIndex().data() == OPUS

    live = watch(driver, "live")
    assert "Nothing is running or waiting" in driver.text(live)
    ClaudeLog("busy", now_ms() - 5000).user("Build it").tool("Bash", command="make").write(projects)
    driver.wait(lambda: cells(live.running, 1) == ["Build it"])
    driver.click_row(live.running.grid, 0)
    assert (len(listed(driver)), driver.session_state.selected.native_id) == (7, "busy")


def test_an_archived_session_is_listed_while_a_figure_leads_to_it(start, week, home):
    db = HostDb(home / ".code-agent" / "code-agent.db")
    db.session("shelved", status="archived").message("user", "Old work").tool("Grep", "found")
    driver = start()
    view = watch(driver, "tools")
    driver.window.monitor.board.filters.period.choose(None)
    driver.settle()
    driver.click_row(view.tools.grid, 0)
    assert (listed(driver), driver.session_state.selected.native_id) == (["shelved"], "shelved")
    driver.click(driver.window.sessions.sidebar.filters.clear)
    assert len(listed(driver)) == 5


def test_a_slow_tool_leads_to_the_trace_of_its_slowest_session(start, projects):
    for name, seconds in (("slow", 90), ("quick", 2)):
        timed_call(ClaudeLog(name, days_ago(1)).user("Go"), "Bash", seconds, command="make").write(projects)
    driver = start()
    view = watch(driver, "tools")
    assert [cells(view.tools, n)[0] for n in (0, 1, 2, 5, 6)] == ["Bash", "2", "100%", "46.0s", "1m 30s"]
    driver.click_row(view.tools.grid, 0)
    assert (listed(driver), driver.window.navigator.tab) == (["slow", "quick"], Tab.TRACE)
    assert chosen_span(driver) == ("Bash", "make")

    driver.window.commands.run("monitor-back")
    assert (view.isVisible(), driver.window.session_filter.is_narrowed) == (True, False)
    driver.click_row(view.tools.grid, 0)
    assert chosen_span(driver) == ("Bash", "make")
    driver.press("K")
    assert chosen_span(driver)[0] == SONNET


def test_an_error_leads_to_its_step(start, projects):
    looper("loop", days_ago(1)).write(projects)
    overloaded(ClaudeLog("busy", days_ago(2)).user("Go"), 2).reply("Done.").write(projects)
    simple_log("current", start=days_ago(0, hour=0)).write(projects)
    driver = start()
    view = watch(driver, "errors")
    assert cells(view.classes, 1) == ["Not retryable", "Retryable"]
    assert cells(view.recent, 5)[-1] == "2, then worked"
    driver.click_row(view.recent.grid, 0)
    driver.settle()
    assert (driver.session_state.selected.native_id, driver.window.navigator.tab) == ("loop", Tab.TRACE)
    assert chosen_span(driver) == ("Bash", "pytest")

    watch(driver, "errors")
    driver.click_row(view.classes.grid, 1)
    assert (listed(driver), "Overloaded" in chosen_span(driver)[1]) == (["busy"], True)
    watch(driver, "errors")
    driver.click_row(view.recent.grid, 0)
    assert len(listed(driver)) == 3


def test_a_recurring_finding_leads_to_its_sessions(start, projects):
    for log in (looper("one", days_ago(1)), looper("two", days_ago(2)), simple_log("fine", start=days_ago(1))):
        log.write(projects)
    driver = start()
    findings = watch(driver, "quality").findings
    position = cells(findings).index(kinds.title("loop"))
    assert (cells(findings, 1)[position], cells(findings, 2)[position]) == ("2", "66.7%")
    driver.click_row(findings.grid, position)
    assert listed(driver) == ["one", "two"]


def test_names_from_a_log_stay_text_on_screen_and_in_a_spreadsheet(start, projects, tmp_path):
    spender("odd", days_ago(1), HOSTILE, input=5, output=2).write(projects)
    driver = start()
    view = watch(driver)
    assert (cells(view.table), view.cost.card.value.text()) == ([HOSTILE], "unpriced")
    assert "<b>" not in view.table.grid.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    (row,) = exported(driver, view.table.export, tmp_path / "spend.csv")
    assert (row["Model"], row["Tokens"], row["Cost (USD, list price)"]) == (f"'{HOSTILE}", "7", "")
    driver.click(view.measure.buttons["tokens"])
    driver.settle()
    days = exported(driver, view.export, tmp_path / "days.csv")
    assert [each[f"'{HOSTILE} (tokens)"] for each in days] == ["0"] * 28 + ["7", "0"]
    assert days[-1]["From"] == f"{date.today()} 00:00:00"


def test_with_no_sessions_it_offers_the_demo_whose_every_view_has_content(start):
    driver = start()
    watch(driver)
    board = driver.window.monitor.board
    assert "No sessions yet" in driver.text(board)
    driver.click(board.notice.action)
    driver.wait(lambda: len(driver.session_state.listing.sessions) == 8)
    for key in ("spend", "quality", "tools", "errors", "live"):
        view = watch(driver, key)
        driver.wait(view.isVisible)


def test_a_library_with_nothing_recent_opens_on_all_time(start, projects):
    spender("old", days_ago(200)).write(projects)
    driver = start()
    view = watch(driver)
    assert (view.isVisible(), driver.window.monitor.board.filters.period.currentText()) == (True, "All time")


def test_a_damaged_library_is_explained_and_can_be_tried_again(start, week):
    driver = start()
    driver.wait(lambda: driver.session_state.scanner.last)
    driver.session_state.scanner.stop()
    driver.settle()
    library = AppPaths.from_environment().library
    whole = library.read_bytes()
    library.write_bytes(os.urandom(4096))
    view, board = watch(driver), driver.window.monitor.board
    assert "Cannot use the library" in driver.text(board)
    library.write_bytes(whole)
    driver.click(board.notice.action)
    driver.settle()
    assert view.isVisible()


def test_a_budget_shows_once_it_is_set_and_its_alert_once_it_fires(start, week, projects):
    driver = start()
    view = watch(driver, "budgets")
    assert "Set one for each day or month" in driver.text(view)
    driver.click(view.edit)
    dialog = driver.dialog(SettingsDialog)
    dialog.budgets.overall.findChild(QLineEdit).setText("1")
    driver.click(dialog.save)
    driver.wait(lambda: "$0.00 of $1.00" in driver.text(view))
    driver.settle()
    spender("now", now_ms() - 2000, input=150_000, output=50_000).write(projects)
    driver.wait(lambda: "120% · $0.20 over" in driver.text(view))
    driver.wait(lambda: cells(view.alerts))
    assert len(cells(view.alerts)) == 1
    driver.click(view.meters.widgets[0])
    assert listed(driver) == ["now"]


def test_plan_limits_are_the_latest_logged_and_lapse_at_their_reset(start, home):
    def window(used, minutes, resets_in):
        return {"used_percent": used, "window_minutes": minutes, "resets_in_seconds": resets_in}

    for name, hours_ago, weekly in (("older", 9, 20), ("newer", 6, 35)):
        limits = {"primary": window(90, 299, 600), "secondary": window(weekly, 10_079, 400_000)}
        log = CodexLog(name, now_ms() - hours_ago * HOUR).turn("Go").event("token_count", rate_limits=limits)
        log.write(home / ".codex" / "sessions")
    driver = start()
    short, weekly = watch(driver).meters.widgets
    assert (short.title.text(), short.amount.text()) == ("Codex · 5-hour limit", "–")
    assert (weekly.title.text(), weekly.amount.text()) == ("Codex · 7-day limit", "35%")
    weekly.click()
    assert (len(listed(driver)), driver.session_state.selected.native_id) == (2, "newer")


def test_plan_limits_that_have_all_been_reset_are_folded(start, home):
    limits = {"primary": {"used_percent": 90, "window_minutes": 299, "resets_in_seconds": 600}}
    log = CodexLog("old", now_ms() - 9 * HOUR).turn("Go").event("token_count", rate_limits=limits)
    log.write(home / ".codex" / "sessions")
    driver = start()
    view = watch(driver)
    assert "90% used" not in driver.text(view)
    driver.click(view.plans.fold)
    assert "90% used" in driver.text(view)


def test_exported_errors_are_without_what_their_session_shows_to_be_secret(start, projects, tmp_path, write_settings):
    write_settings(keepTranscripts=False)
    log = ClaudeLog("leaky", days_ago(1)).user("Go")
    log.tool("Read", "     1\tPARTNER=zq81Lm0Pw7Xv", file_path="/home/dev/shop/.env")
    log.tool("Bash", "Exit code 1\nerror: partner zq81Lm0Pw7Xv was rejected", True, command="./deploy")
    log.tool("Bash", "DB=hunter2hunter9", True, command="cat .env.prod && false").write(projects)
    gone = ClaudeLog("gone", days_ago(2)).user("Go").tool("Bash", "error: no", True, command="x").write(projects)
    driver = start()
    view = watch(driver, "errors")
    gone.unlink()
    assert "hunter2" not in cells(view.recent, 3)[0]
    rows = exported(driver, view.recent.export, tmp_path / "errors.csv")
    assert [each["Error"] for each in rows] == ["DB=[REDACTED]", "error: partner [REDACTED] was rejected", ""]


def test_a_session_that_the_list_hides_still_updates_the_totals(start, week, home):
    driver = start()
    view = watch(driver)
    assert view.tokens.card.value.text() == "510.0k"
    CodexLog("shelved", days_ago(1)).turn("Go", input=5_000_000).write(home / ".codex", folder="archived_sessions")
    driver.session_state.scanner.restart()
    driver.wait(lambda: view.tokens.card.value.text() == "5.5M")


def test_sessions_picked_in_one_scope_do_not_narrow_the_next(start, week):
    driver = start()
    driver.click(watch(driver).cost)
    driver.window.commands.run("demo")
    driver.wait(lambda: len(driver.window.session_filter.rows) == 8)
    assert not driver.window.session_filter.is_narrowed


def test_new_errors_arrive_in_sight_and_the_rest_are_a_click_away(start, projects):
    log = looper("loop", days_ago(1))
    log.write(projects)
    driver = start()
    recent = watch(driver, "errors").recent
    recent.grid.setCurrentIndex(recent.grid.model().index(0, 0))
    for n in range(20):
        log.tool("Bash", f"error: number {n}", True, command=f"make {n}")
    log.write(projects)
    driver.wait(lambda: len(cells(recent)) == 25)
    driver.settle()
    assert recent.grid.indexAt(QPoint(5, 5)).row() == 0
    recent.more.click()
    driver.settle()
    assert recent.grid.indexAt(QPoint(5, recent.grid.viewport().height() - 5)).row() == 24


def test_projects_are_named_by_as_much_of_their_paths_as_tells_them_apart():
    paths = ["/a/x/app", "/b/y/app", "/b/shop", "C:\\b\\blog\\", "/", ""]
    assert list(words.project_names(paths).values()) == ["x/app", "y/app", "shop", "blog", "/", "No project recorded"]
