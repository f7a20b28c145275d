"""Tests the Overview page."""

import os
from datetime import date

import pytest
from PySide6.QtCore import QDate
from PySide6.QtWidgets import QFileDialog

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.model.overview import Measure
from codeagent_eval.ui.state.navigator import Tab
from tests.support.monitored import OPUS, days_ago
from tests.support.reworked import asking_log, fine, fixed


@pytest.fixture
def month(projects):
    fixed("fixed", days_ago(2)).write(projects)
    fine("fine", days_ago(1), OPUS).write(projects)
    fine("inner", days_ago(10), cwd="/home/dev/shop/inner").write(projects)


def board_of(driver):
    driver.window.commands.run("overview")
    driver.wait(lambda: driver.session_state.scanner.last and driver.window.overview.board)
    board = driver.window.overview.board
    driver.wait(lambda: board.overview and board.overview.period.sessions == len(driver.session_state.listing.sessions))
    driver.settle()
    return board


def listed(driver):
    driver.wait(lambda: driver.window.pages.current == "sessions")
    driver.settle()
    rows = [each.native_id for each in driver.window.sessions.sidebar.model.rows]
    driver.window.commands.run("monitor-back")
    assert driver.window.pages.current == "overview"
    return rows


@pytest.mark.usefixtures("month")
def test_a_first_launch_opens_on_it_and_a_later_one_where_the_user_was(start):
    first = start(on_first_page=True)
    assert first.window.pages.current == "overview"
    first.window.commands.run("evaluate-current")
    first.wait(lambda: first.panel.isVisible())
    first.window.close()
    second = start(on_first_page=True)
    assert second.window.pages.current == "sessions"
    second.window.commands.run("overview")
    second.window.close()
    assert start(on_first_page=True).window.pages.current == "overview"


@pytest.mark.usefixtures("month")
def test_every_figure_leads_to_its_evidence(start):
    driver = start()
    view = board_of(driver).view
    assert view.headline.text() == "Putting faulty work right took 21% of your spend."
    assert view.figures[Measure.FIRST_TRY].accessibleName() == "Worked first time: 67% · 2 of 3 · 95% interval 21–94%"
    for measure, expected in ((Measure.SPEND, ["fixed", "fine", "inner"]), (Measure.REWORK, ["fixed"])):
        driver.click(view.figures[measure])
        assert listed(driver) == expected
    driver.click(view.figures[Measure.FIRST_TRY])
    assert listed(driver)[0] == "fixed"
    driver.click_row(view.performers.grid, 1)
    assert listed(driver) == ["fine"]
    driver.click(view.figures[Measure.SHIPPED])
    driver.wait(lambda: "no sessions behind" in driver.window.toast.message.text())
    driver.click(view.costliest.rows.widgets[0])
    navigator = driver.window.navigator
    assert (driver.session_state.selected.native_id, navigator.tab) == ("fixed", Tab.TRANSCRIPT)
    assert navigator.stop[0].steps == [1, 5]


@pytest.mark.usefixtures("month")
def test_custom_dates_a_project_and_the_export(start, tmp_path):
    driver = start()
    board = board_of(driver)
    spend = board.view.figures[Measure.SPEND].value
    board.filters.project.choose("/home/dev/shop")
    driver.wait(lambda: spend.text() == "$5.50")
    board.filters.period.choose("Custom dates")
    board.filters.first_day.setDate(QDate(date.today()).addDays(-1))
    driver.wait(lambda: spend.text() == "$2.50")
    driver.click(board.export_button)
    dialog = driver.dialog(QFileDialog)
    dialog.focusWidget().setText(str(tmp_path / "page.html"))
    dialog.accept()
    driver.wait((tmp_path / "page.html").exists)
    assert "<dd>$2.50</dd>" in (tmp_path / "page.html").read_text(encoding="utf-8")
    board.filters.first_day.setDate(QDate(date.today()))
    driver.wait(board.view.nothing.isVisible)
    driver.click(board.view.nothing.action)
    driver.wait(lambda: spend.isVisible() and spend.text() == "$7.00")


def test_it_gives_the_welcome_and_then_follows_new_sessions(start, projects):
    projects.mkdir(parents=True, exist_ok=True)
    driver = start(on_first_page=True)
    driver.wait(lambda: "No sessions yet" in driver.text())
    board = driver.window.overview.board
    assert (board.welcome.isVisible(), board.filters.isVisible()) == (True, False)
    asking_log("asking").write(projects)
    driver.wait(board.view.open_sessions.isVisible)
    assert "1 waiting for you" in driver.text(board)
    driver.click(board.view.open_sessions.rows.widgets[0])
    assert (driver.window.pages.current, driver.session_state.selected.native_id) == ("sessions", "asking")
    driver.wait(lambda: "step 2" in driver.text().lower())


@pytest.mark.usefixtures("month")
def test_a_damaged_library_is_explained_and_can_be_tried_again(start):
    driver = start()
    board = board_of(driver)
    driver.session_state.scanner.stop()
    driver.settle()
    library = AppPaths.from_environment().library
    whole = library.read_bytes()
    library.write_bytes(os.urandom(4096))
    board.ask()
    driver.wait(lambda: "Cannot use the library" in driver.text(board.notice))
    driver.settle()
    library.write_bytes(whole)
    driver.click(board.notice.action)
    driver.wait(board.view.isVisible)
