"""Tests how the window shows a judge's readings of the requests, and its quotes."""

from tests.support.model_server import review
from tests.support.readings import cart_talk, read_all, reading


def test_a_row_shows_the_judges_reason_and_a_remark_its_quote(start, projects, judge):
    cart_talk().write(projects)
    said = {
        1: reading("none", "needed_fix", reason="The <b>total</b> was wrong.", steps=[2, 8]),
        2: reading("defect", "answered", about=1, quote="shows 12 for two items"),
    }
    concerns = [{"text": "It never checked the total.", "quote": "pytest -q", "steps": [3]}]
    judge.script["task_analyst"] = lambda call: review(60, False, requests=read_all(call, said), concerns=concerns)
    judge.script["ux_expert"] = review(60, False, concerns=[{"text": "It boasted.", "quote": "Flawless!"}])
    ui = start()
    ui.evaluate()
    ui.settle()
    first = ui.panel.verdict.requests.rows[0]
    assert (first.verdict.text().strip(), first.check.text()) == ("Needed a fix", "check passed")
    assert (first.reading.text(), first.cited.text()) == ("A judge read it: The <b>total</b> was wrong.", "steps 2, 8")
    assert first.quote.text() == "You said: “shows 12 for two items”"
    assert ui.panel.verdict.headline.text() == "0 of 1 change worked first time. Rework cost $1.50."
    assert ui.session_state.selected.needed_fix == 1
    assert not ui.session_state.view.row_is_behind
    cards = ui.panel.reviewers.cards
    assert cards["task_analyst"].remarks[0].quote.text() == "pytest -q"
    assert "the quote was dropped" in cards["ux_expert"].remarks[0].quote.text()
