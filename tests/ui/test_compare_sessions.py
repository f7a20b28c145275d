import pytest
from PySide6.QtCore import Qt

from codeagent_eval.service import copies
from codeagent_eval.ui.compare.radar import OverlaidRadar
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.troubled import failing_log, risky_log


@pytest.fixture
def driver(start, projects):
    for log in (simple_log("good"), failing_log(), risky_log()):
        log.write(projects)
    return start()


def set_beside(driver, native_id, search):
    driver.open(native_id)
    driver.window.commands.actions["compare-sessions"].trigger()
    driver.type(search)
    driver.press("Return")
    driver.settle()
    return driver.window.compare.sessions


def test_the_page_is_made_only_when_it_is_opened_from_the_rail(driver):
    assert "compare" not in vars(driver.window)
    driver.open("good")
    driver.click(driver.window.pages.buttons["compare"])
    view = driver.window.compare.sessions
    assert [each and each.native_id for each in view.pair] == ["good", None]
    assert "Compare two sessions side by side" in driver.text()
    driver.click(view.notice.action)
    assert {each.native_id for each in driver.window.compare.picker.model.rows} == {"failing", "risky"}
    driver.press("Escape")
    driver.press("0", control=True)
    assert driver.window.sessions.sidebar.list.hasFocus()


def test_a_picker_or_the_palette_closes_when_the_page_changes(driver):
    driver.open("good")
    driver.window.commands.actions["compare-sessions"].trigger()
    assert driver.window.compare.picker.isVisible()
    driver.press("0", control=True)
    assert not driver.window.compare.picker.isVisible()
    assert driver.window.sessions.sidebar.list.hasFocus()
    driver.press("K", control=True)
    driver.press("8", control=True)
    assert not driver.window.command_palette.isVisible()


def test_two_sessions_share_a_radar_and_differ_in_words(driver):
    view = set_beside(driver, "good", "cart total")
    assert view.radar.scores == [each.first for each in view.diff.dimensions]
    assert view.radar.second == [each.second for each in view.diff.dimensions] != view.radar.scores
    assert "Failed calls\n0\n3\n+3\nworse" in driver.text(view.activity)
    driver.click(view.swap_button)
    driver.settle()
    assert "Failed calls\n3\n0\n−3\nbetter" in driver.text(view.activity)
    assert driver.session_state.selected.native_id == "good"


def test_a_finding_leads_to_its_step_and_a_dismissal_shows_on_return(driver):
    view = set_beside(driver, "good", "free some")
    (row,) = view.findings.rows
    driver.click(row)
    driver.settle()
    navigator = driver.window.navigator
    assert (driver.session_state.selected.native_id, navigator.tab) == ("risky", Tab.TRANSCRIPT)
    assert navigator.followed.steps == [3]
    driver.window.commands.run("dismiss")
    driver.settle()
    driver.click(driver.window.pages.buttons["compare"])
    driver.settle()
    assert "Neither has a finding." in driver.text(view)


def test_a_command_on_a_session_brings_it_into_view(driver):
    set_beside(driver, "good", "cart total")
    driver.press("D", control=True)
    driver.settle()
    assert (driver.window.pages.current, driver.session_state.selected.reviewed) == ("sessions", True)


def test_a_log_that_is_gone_is_an_error_that_can_be_tried_again(driver, projects):
    driver.session_state.scanner.close()
    copies.delete_unevaluated(driver.session_state.sessions)
    (projects / "failing.jsonl").unlink()
    view = set_beside(driver, "good", "cart total")
    assert "has been removed" in driver.text(view.notice)
    failing_log().write(projects)
    driver.click(view.notice.action)
    driver.settle()
    assert view.radar.isVisible()


def test_a_title_stays_text_and_an_unscored_session_is_not_zero(start, projects):
    simple_log("good").write(projects)
    ClaudeLog("idle").user("<b>Anyone</b> there?").write(projects)
    view = set_beside(start(), "good", "anyone")
    title = view.slots[1].title
    assert (title.text(), title.textFormat()) == ("<b>Anyone</b> there?", Qt.TextFormat.PlainText)
    assert view.radar.second == [None] * 6


def test_with_no_sessions_it_says_where_to_get_some(start):
    driver = start()
    driver.click(driver.window.pages.buttons["compare"])
    assert "Comparing needs two sessions" in driver.text()


def test_the_radars_labels_give_the_second_sessions_scores_too(start):
    radar = OverlaidRadar(start().theme)
    radar.resize(360, 280)
    radar.scores = [90] * len(radar.scores)

    def top_label(second):
        radar.second = [second] * len(radar.scores)
        return radar.grab().toImage().copy(0, 0, radar.width(), int(radar.point(0, 100).y()))

    assert top_label(40) != top_label(50)
