import pytest

from codeagent_eval.core.config.settings import AgentBudgets, SpendLimits, load_settings
from codeagent_eval.ui.settings.dialog import SettingsDialog


@pytest.fixture
def ui(start, write_settings):
    write_settings(budgets={"perDayUsd": 12.5, "projects": {"old": {"perMonthUsd": 9}}})
    return start()


def test_budgets_are_edited_from_the_keyboard_and_saved(ui):
    ui.window.commands.run("budgets")
    dialog = ui.dialog(SettingsDialog)
    page = dialog.budgets
    assert (page.isVisible(), page.overall.per_day.text()) == (True, "12.5")
    ui.click(page.projects[0].remove)
    ui.click(page.add)
    ui.wait(page.projects[0].project.hasFocus)
    for text in ("shop", "$3", "40"):
        ui.type(text)
        ui.press("Tab")
    page.alerts.setChecked(False)

    ui.click(page.add)
    second = page.projects[1]
    for name, limit, cause in (("api", "1,5", "api, each day"), ("", "1", "no project"), ("SHOP", "1", "two budgets")):
        second.project.setText(name)
        second.per_day.setText(limit)
        ui.click(dialog.save)
        assert cause in ui.text(dialog.problem)
    second.per_day.clear()
    ui.click(dialog.save)
    ui.wait(lambda: ui.qapp.activeModalWidget() is None)
    saved, shop = load_settings(ui.app.paths.settings), SpendLimits(per_day_usd=3, per_month_usd=40)
    assert (saved.budgets, saved.alerts) == (AgentBudgets(per_day_usd=12.5, projects={"shop": shop}), False)
