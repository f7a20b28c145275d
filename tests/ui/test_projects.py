"""Tests that the window shows a repository's worktrees as one project."""

import pytest

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.ui.sessions.sidebar.session_model import origin
from tests.support.checkouts import new_repository, new_worktree
from tests.support.monitored import spender


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path.resolve() / "code" / "shop")


@pytest.fixture
def ui(start, shop, projects, write_settings):
    write_settings(budgets={"projects": {name: {"perDayUsd": 10} for name in (str(shop), "hotfix")}}, alerts=False)
    folders = {
        "main": shop,
        "tree": new_worktree(shop, shop.parent / "hotfix"),
        "other": new_repository(shop.parent / "old" / "shop"),
    }
    for name, folder in folders.items():
        spender(name, now_ms() - 2000, cwd=str(folder), input=100_000, output=0).write(projects)
    driver = start()
    driver.wait(lambda: driver.session_state.scanner.last)
    driver.settle()
    return driver


def test_the_list_names_and_filters_by_repository(ui):
    sidebar = ui.window.sessions.sidebar
    names = {row.native_id: origin(row)[0] for row in sidebar.model.rows}
    assert names == {"main": "code/shop", "tree": "code/shop", "other": "old/shop"}

    menu = sidebar.filters.filter.menu()
    menu.aboutToShow.emit()
    (choices,) = (action.menu().actions()[1:] for action in menu.actions() if action.text() == "Project")
    assert len(choices) == 2
    next(action for action in choices if action.text().replace("\\", "/").endswith("code/shop")).trigger()
    ui.settle()
    assert {row.native_id for row in sidebar.model.rows} == {"main", "tree"}
    assert sidebar.filters.active.text() == "code/shop"


@pytest.mark.parametrize(("typed", "found"), [("code/shop", {"main", "tree"}), ("hotfix", {"tree"})])
def test_the_palette_finds_sessions_by_repository_or_folder(ui, typed, found):
    ui.window.commands.run("palette")
    ui.window.command_palette.query.setText(typed)
    assert {row.native_id for row in ui.window.command_palette.model.rows if isinstance(row, Summary)} == found


def test_the_monitor_and_budgets_count_a_repository_whole(ui, shop):
    ui.window.commands.run("monitor-spend")
    ui.wait(lambda: ui.window.monitor.board)
    ui.settle()
    board = ui.window.monitor.board
    board.filters.project.choose(str(shop))
    ui.settle()
    assert board.view.cost.card.value.text() == "$0.60"

    ui.window.commands.run("monitor-budgets")
    ui.settle()
    assert [(use.project, use.spent_usd) for use in board.view._budget_uses] == [(str(shop), 0.6), ("hotfix", 0.3)]
