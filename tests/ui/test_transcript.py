import pytest
from PySide6.QtCore import QPoint

from codeagent_eval.ui.sessions.transcript.model import Fold
from codeagent_eval.ui.sessions.transcript.row_layout import LINE
from codeagent_eval.ui.widgets.link_row import LinkRow
from tests.support.claude_log import START, ClaudeLog
from tests.support.troubled import failing_log, risky_log


@pytest.fixture(autouse=True)
def logs(projects):
    failing_log(start=START + 10**6).write(projects)


def newest(projects, log):
    log.write(projects)
    (projects / "failing.jsonl").unlink()


def opened(ui):
    ui.press("2", control=True)
    ui.settle()
    return ui.panel.transcript.view


def step(ui):
    """The current one, which must be on screen."""
    ui.settle()
    view = ui.panel.transcript.view
    assert view.isVisible()
    assert view.currentIndex().row() in view.rows_on_screen()
    return view.rows.item(view.currentIndex().row()).step


def text(view, row):
    return view.row_layout(row).document.toPlainText()


def test_a_finding_opens_at_its_step_and_leads_to_its_others(start):
    ui = start()
    loop = ui.panel.findings.list.rows[1]
    ui.click(loop)
    assert (step(ui), ui.panel.header.toolbar.tabs.currentIndex()) == (3, 1)
    page = ui.panel.transcript
    assert (page.citation_bar.title.text(), page.citation_bar.place.text()) == ("Loop", "Step 3 · 1 of 3")
    assert "1 failed" in text(page.view, 2)
    ui.click(page.citation_bar.next)
    assert step(ui) == 4
    ui.press("F8")
    assert step(ui) == 5
    ui.click(page.citation_bar.back)
    assert loop.isVisible()


def test_a_finding_is_followed_and_left_from_the_keyboard(start):
    ui = start()
    failing = ui.panel.findings.list.rows[0]
    failing.setFocus()
    ui.press("Return")
    assert (step(ui), ui.panel.transcript.view.hasFocus()) == (5, True)
    ui.press("Escape")
    assert (failing.isVisible(), failing.hasFocus()) == (True, True)


def test_one_key_goes_through_all_the_findings(start):
    ui, visited = start(), []
    ui.click(ui.panel.findings.list.rows[0])
    for _ in range(2):
        ui.settle()
        ui.press("F8")
        visited.append((step(ui), ui.panel.transcript.citation_bar.title.text()))
    assert visited == [(3, "Loop"), (5, "Check failing")]


def test_sub_metrics_and_events_open_at_their_steps(start):
    ui = start()
    card = ui.panel.dimensions.cards["tool_efficiency"]
    ui.click(card.button)
    ui.settle()
    card.button.setFocus()
    ui.press("Tab")
    assert card.isAncestorOf(ui.qapp.focusWidget())
    part = next(each for each in ui.session_state.result.metrics[1].sub_metrics if each.steps)
    ui.click(next(each for each in card.findChildren(LinkRow) if each.accessibleName().startswith(f"{part.name}:")))
    assert step(ui) == part.steps[0]
    ui.press("Escape")
    ui.click(ui.panel.events.expander.button)
    ui.settle()
    ui.click_row(ui.panel.events.errors, 1)
    assert step(ui) == 4


def test_a_finding_is_dismissed_beside_its_evidence(start, projects):
    newest(projects, risky_log())
    ui = start()
    view = opened(ui)
    ((area, _),) = view.row_layout(2).notes
    ui.click(view.viewport(), area.center() + QPoint(0, view.top_of(2)))
    citation_bar = ui.panel.transcript.citation_bar
    ui.click(citation_bar.dismiss)
    assert (step(ui), ui.session_state.selected.score, citation_bar.dismiss.text()) == (3, 94, "Restore")
    ui.click(citation_bar.dismiss)
    assert (step(ui), ui.session_state.selected.grade) == (3, "D")


def test_calls_are_folded_to_a_line_and_unfold_by_pointer_or_keys(start, qapp):
    ui = start()
    view = opened(ui)
    assert (view.row_layout(1).height, view.rows.index(1).data()) == (LINE, "Step 2 · Edit · cart.py")
    ui.click_row(view, 1)
    assert text(view, 1).startswith("- return total\n+ return total + 1")
    for key, fold in (("Left", Fold.LINE), ("Right", Fold.PREVIEW), ("Space", Fold.LINE)):
        ui.press(key)
        assert view.rows.fold(1) is fold
    ui.press("J")
    ui.press("C", control=True)
    assert qapp.clipboard().text().startswith("pytest -q\n\nOutput\n\nFAILED")


def test_code_is_coloured(start):
    ui = start()
    view = opened(ui)
    ui.click_row(view, 1)
    ui.wait(lambda: view.row_layout(1).document.find("return").charFormat().foreground() == ui.theme.color("purple"))


def test_session_text_stays_text(start, projects):
    markup = "<b>bold</b> <img src=x> &amp; ![a](x.png)"
    newest(projects, ClaudeLog().user(markup).tool("Bash", markup, command="ls").reply(markup))
    view = opened(start())
    view.reveal(1)
    assert [markup in text(view, row) for row in range(3)] == [True] * 3


def test_a_long_session_lays_out_only_what_is_on_screen(start, projects):
    log = ClaudeLog("long")
    for n in range(10_000):
        log.user(f"Question {n}").reply(f"Answer {n}\n" * (1 + n % 3))
    newest(projects, log.user("Tidy up").tool("Bash", command="sudo rm -rf /srv/data").reply("Done."))
    ui = start()
    ui.click(ui.panel.findings.list.rows[0])
    assert step(ui) == 20_002
    for key, expected in (("Home", 1), ("End", 20_003)):
        ui.press(key)
        assert step(ui) == expected
    assert len(ui.panel.transcript.view._layouts) < 200


def test_a_growing_session_keeps_its_place(start, projects):
    ui = start()
    view = opened(ui)
    ui.click_row(view, 1)
    failing_log(start=START + 10**6).user("And the tax?").reply("Next.").write(projects)
    ui.wait(lambda: view.rows.rowCount() == 8)
    assert (step(ui), view.rows.fold(1)) == (2, Fold.PREVIEW)


def test_the_tab_follows_the_selection_and_explains_a_missing_log(start, projects, write_settings):
    write_settings(keepTranscripts=False)
    risky_log().write(projects)
    ui = start()
    view = opened(ui)
    ui.open("risky")
    assert (text(view, 0), view.isVisible()) == ("Free some space", True)
    (projects / "failing.jsonl").unlink()
    ui.open("failing")
    assert "has been removed" in ui.text(ui.panel.transcript)


def test_a_saved_findings_step_that_is_gone_is_said_to_be(start, projects, cli):
    cli.json("evaluate")
    log = ClaudeLog("failing", START + 10**6).user("Fix the cart total").reply("Which cart?")
    log.write(projects)
    ui = start()
    ui.click_row(ui.panel.history.table, 0)
    ui.click(ui.panel.findings.list.rows[0])
    ui.settle()
    assert "no longer in the session" in ui.panel.transcript.citation_bar.place.text()
