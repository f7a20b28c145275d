from itertools import islice

import pytest
from msgspec import structs
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.sessions.trace import ruler, wording
from codeagent_eval.ui.state.navigator import Tab
from tests.support.claude_log import START, ClaudeLog, simple_log, usage
from tests.support.troubled import failing_log


def two_turns():
    """Spans 5, 7 and 9 are a loop, and 11 is the turn that began two hours later."""
    log = failing_log(start=START + 10**6)
    log.clock += 7_200_000
    log.user("Now the <b>docs</b>").tool("Bash", "<img src=x> built", command="mkdocs build")
    log.clock += 9000
    return log.reply("Done", tokens=usage(90_000))


def opened(ui):
    ui.press("3", control=True)
    ui.wait(lambda: ui.panel.trace)
    ui.settle()
    return ui.panel.trace


@pytest.fixture
def ui(start, projects):
    two_turns().write(projects)
    return start()


def keys(ui, *names):
    for name in names:
        ui.press(name)
    view = ui.panel.trace.view
    assert view.currentIndex().row() in view.rows_on_screen()
    return view.chosen


def test_the_keys_move_fold_and_zoom(ui):
    page = opened(ui)
    assert (keys(ui, "J", "J", "Down", "K"), page.details.title.text()) == (2, "claude-sonnet-4-5 · Step 2")
    assert all(part in page.details.text.toPlainText() for part in ("≈ 1s", "an estimate", "10 input, 5 output"))
    assert (keys(ui, "Left", "Left"), page.model.spans) == (1, [0, 1, 11, 12, 13, 14])
    assert keys(ui, "E") == 5
    assert all(part in page.details.text.toPlainText() for part in ("Loop", "command: pytest -q", "1 failed, 2 passed"))
    keys(ui, "Z")
    assert (page.scale.extent, page.pan_bar.isVisible()) == (pytest.approx(1300), True)
    assert keys(ui, "End") == 14
    assert page.scale.right > page.scale.layout.lefts[14]
    keys(ui, "0", *["Plus"] * 7, *["Minus"] * 7)
    ui.window.commands.run("trace-fold")
    assert (page.scale.is_whole, page.model.spans, page.view.chosen) == (True, [0, 1, 11], 11)
    assert "Waiting for you for 2h 0m" in ruler.fold_tip(page.scale, ruler.folds(page.scale)[0][0] + 1)

    ui.press("F", control=True)
    ui.type("PYTEST failed")
    ui.wait(lambda: page.finder.count.text() == "1 of 3")
    assert [keys(ui), keys(ui, "Return"), keys(ui, "Return", "Return")] == [5, 7, 5]
    assert {each.cursor.selectedText().lower() for each in page.details.text.extraSelections()} == {"pytest", "failed"}
    ui.type(" nowhere")
    ui.wait(lambda: page.finder.count.text() == "No match")
    keys(ui, "Escape")
    assert (page.view.hasFocus(), page.finder.count.isVisible()) == (True, False)


def test_the_pointer_zooms_and_pans_and_the_overview_leads_to_spans(ui):
    page = opened(ui)
    scale, rows = page.scale, page.view.viewport()
    at = QPoint(scale.origin + 100, 60)
    under, none = scale.position(at.x()), Qt.MouseButton.NoButton
    turn = QPoint(), QPoint(0, 480), none, Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase, False
    ui.qapp.sendEvent(rows, QWheelEvent(QPointF(at), QPointF(rows.mapToGlobal(at)), *turn))
    assert (scale.is_whole, scale.position(at.x())) == (False, pytest.approx(under))
    ui.qtbot.mousePress(rows, Qt.MouseButton.LeftButton, pos=at)
    ui.qtbot.mouseMove(rows, at - QPoint(40, 0))
    ui.qtbot.mouseRelease(rows, Qt.MouseButton.LeftButton, pos=at - QPoint(40, 0))
    assert (scale.position(at.x() - 40), page.view.chosen) == (pytest.approx(under), 0)
    ui.click(rows, QPoint(10, 30))
    assert page.model.folded == {1}

    assert [(name, ms) for name, _, ms, _ in page.overview.time.parts] == [
        ("Model", 16_000),
        ("Tools", 5000),
        ("Waiting for you", 7_201_000),
    ]
    for ranking, figure in ((page.overview.slowest, "≈ 10s"), (page.overview.most_expensive, "$0.27")):
        page.view.reveal(0)
        ui.click(ranking.links[0])
        assert (page.view.chosen, ranking.links[0].figure.text()) == (14, figure)
    ui.wait(lambda: page.overview.plots and page.overview.plots.isVisible())
    ui.settle()
    context, spending = page.overview.plots.context, page.overview.plots.spending
    assert (context.figure.text(), spending.figure.text()) == ("peak 90.0k", ui.session_state.selected.cost_text)
    ui.click(spending.view.viewport(), spending.place_of(1))
    assert (page.view.chosen, page.model.folded, list(context.marker.getData()[1])) == (4, set(), [10])
    context.setFocus()
    assert keys(ui, "Right") == 6
    ui.click(page.buttons["by-step"])
    assert (scale.layout.length, page.ruler.caption, list(context.marker.getData()[0])) == (9, "By step", [3.5])


def test_it_is_tied_to_the_transcript_both_ways(ui):
    ui.click(next(each for each in ui.panel.findings.list.rows if each.title.text() == "Loop"))
    ui.settle()
    transcript, navigator = ui.panel.transcript, ui.window.navigator
    assert transcript.citation_bar.title.text() == "Loop"
    ui.click(transcript.citation_bar.in_trace)
    ui.wait(lambda: ui.panel.trace and ui.panel.trace.model.trace)
    ui.settle()
    assert (keys(ui), keys(ui, "F8"), navigator.tab) == (5, 7, Tab.TRACE)
    keys(ui, "End", "K")
    assert "<img src=x> built" in ui.panel.trace.details.text.toPlainText()
    ui.press("Return")
    ui.settle()
    assert transcript.rows.item(transcript.view.currentIndex().row()).call.command == "mkdocs build"
    ui.press("Escape")
    assert (navigator.tab, keys(ui)) == (Tab.TRACE, 13)
    ui.press("Return")
    ui.press("K")
    ui.press("T", control=True)
    assert (navigator.tab, keys(ui)) == (Tab.TRACE, 11)


def test_a_step_can_be_asked_for_before_anything_is_read_and_a_lost_log_is_explained(ui, projects):
    ui.app.change_settings(lambda settings: structs.replace(settings, keep_transcripts=False))
    path = simple_log("other").write(projects)
    ui.window.commands.run("refresh")
    ui.wait(lambda: len(ui.session_state.listing.sessions) == 2)
    ui.open("other")
    ui.session_state.select(ui.session_state.listing.sessions[0])
    ui.window.navigator.show_in_trace("failing-5")
    ui.wait(lambda: ui.panel.trace and ui.panel.trace.model.trace)
    assert keys(ui) == 7
    path.unlink()
    ui.open("other")
    assert "The trace cannot be shown" in ui.text(ui.panel.trace)
    assert not ui.window.commands.actions["trace-zoom-in"].isEnabled()


def test_a_live_session_keeps_the_users_place(start, projects):
    log = ClaudeLog("live")
    for n in range(30):
        log.user(f"Part {n}").tool("Bash", command=f"make {n}")
    log.write(projects)
    ui = start()
    page = opened(ui)
    bar = page.view.verticalScrollBar()

    def grow():
        size = len(page.model.trace)
        log.clock += 60_000
        log.user("More").tool("Bash", command="make more").write(projects)
        ui.window.commands.run("refresh")
        ui.wait(lambda: len(page.model.trace) == size + 3)
        ui.settle()

    def place():
        return page.view.chosen, bar.value(), page.model.folded, page.scale.left, page.scale.extent

    keys(ui, "J", "Space")
    page.view.reveal(45)
    keys(ui, "Z")
    before = place()
    grow()
    assert place() == before
    keys(ui, "End")
    grow()
    assert (bar.value(), page.view.chosen) == (bar.maximum(), 93)


def test_a_log_without_times_is_laid_out_by_step_and_fits_a_small_window(start, projects):
    log = simple_log()
    for record in log.records:
        del record["timestamp"]
    ui = start(scope=Scope.of((log.write(projects),)))
    ui.window.resize(1024, 640)
    page = opened(ui)
    assert "no times, so it is laid out by step" in ui.text(page)
    assert (page.overview.slowest.isVisible(), page.buttons["by-step"].isEnabled()) == (False, False)
    assert [text for _, text in ruler.ticks(page.scale)][:3] == ["1", "2", "3"]
    assert (ui.window.size().toTuple(), len(page.view.rows_on_screen()) > 7) == ((1024, 640), True)


def test_a_session_of_one_millisecond_has_each_tick_once(start, projects):
    log = simple_log()
    for n, record in enumerate(log.records):
        record["timestamp"] = f"2026-01-05T10:00:00.00{min(n, 1)}Z"
    ui = start(scope=Scope.of((log.write(projects),)))
    texts = [text for _, text in islice(ruler.ticks(opened(ui).scale), 50)]
    assert 0 < len(texts) == len(set(texts))


def test_a_blocked_call_and_an_automatic_message_are_shown_as_such(start, projects):
    log = ClaudeLog().user("Publish it").tool("Bash", "This command requires approval", error=True, command="git push")
    log.reply("I may not.")
    log.clock += 600_000
    log.user("<task-notification>Built</task-notification>").reply("The build is done.").write(projects)
    ui = start()
    opened(ui)
    rows = list(ui.panel.trace.view.model().shown.rows)
    assert [wording.status_of(row)[0] for row in rows if row.tool] == ["Blocked"]
    assert [(row.name, wording.sign_of(row)[0]) for row in rows[-3:-1]] == [
        ("Turn 1, continued", "corner-down-right"),
        ("Automatic message", "inbox"),
    ]
