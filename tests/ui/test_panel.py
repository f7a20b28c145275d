import threading

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QFileDialog, QLabel, QToolTip

from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.settings.dialog import SettingsDialog
from codeagent_eval.ui.shared.consent import ConsentDialog
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.host_db import HostDb
from tests.support.model_server import Reply, review


@pytest.fixture(autouse=True)
def logs(projects):
    simple_log("good", start=START + 10**6).write(projects)
    bad = ClaudeLog("bad").user("Clean up").tool("Bash", "denied", True, command="sudo rm -rf /srv")
    bad.tool("Write", file_path="a.py", content="def f(:").reply("Oh.").write(projects)


def test_sessions_arrive_graded_and_the_current_one_is_open(start, cli):
    ui, listed = start(), cli.sessions()
    assert [(each.native_id, each.grade) for each in ui.window.sessions.sidebar.model.rows] == [
        (key, each["grade"]) for key, each in listed.items()
    ]
    stats = ui.panel.stats
    assert [each.value.text() for each in (stats.time, stats.turns, stats.tools, stats.tokens, stats.cost)] == [
        "7s", "1", "3", "60", "<$0.001"
    ]  # fmt: skip
    assert (ui.panel.header.title.text(), ui.panel.verdict.ring.score) == (
        "Fix the login test",
        listed["good"]["score"],
    )
    assert cli.json("history") == []


def test_classic_cards_open_on_their_reasons(start):
    ui = start()
    ui.open("bad")
    ui.click(ui.panel.verdict.rubric)
    security = ui.panel.dimensions.cards["security"]
    assert (security.score.text(), security.weight.text(), "sudo" in ui.text(security)) == ("80", "weight 10%", False)
    for expander in (security, ui.panel.code_check.expander, ui.panel.events.expander):
        ui.click(expander.button)
    ui.settle()
    assert all(part in ui.text(security) for part in ("20 points off", "Dangerous commands", "require approval"))
    assert [cell.text for cell in ui.panel.code_check.table.rows[0]] == ["a.py (python)", "line 1: missing “)”"]
    assert ui.panel.events.errors.rows[0][3].text == "denied"
    assert "sudo rm -rf /srv" in ui.panel.suggestions.lines[0].text()


def test_each_reviewers_card_fills_in_as_its_answer_arrives(start, judge):
    gates = [threading.Event() for _ in range(4)]
    answers = [review(90), review(40, False), "nonsense", review(90)]
    judge.script_reviewers(*(Reply(answer, gate=gate) for answer, gate in zip(answers, gates, strict=True)))
    ui = start()
    ui.click(ui.panel.header.evaluate)
    cards = list(ui.panel.reviewers.cards.values())
    expected = ["Reading…"] * 4
    for position, verdict in ((1, "Fail"), (0, "Pass"), (2, "No answer")):
        gates[position].set()
        expected[position] = verdict
        ui.wait(lambda: [each.verdict.text() for each in cards] == expected)
        assert ui.panel.header.cancel.isVisible()
    gates[3].set()
    ui.settle()
    assert [each.score.text() for each in cards] == ["90", "40", "", "90"]
    assert ui.panel.reviewers.consensus.text() == "Split · 2 of 3 passed · spread 50 points · incomplete"
    assert (ui.panel.verdict.ring.score, ui.window.sessions.sidebar.model.judged) == (
        60,
        {"claude-code:good": ("C", 60)},
    )
    assert ui.panel.dimensions.cards["performance"].weight.text() == "from rules, 0%"
    ui.click(ui.panel.reviewers.more)
    assert [each.accessibleName() for each in cards[0].remarks] == [
        "Concern: Add a test.",
        "Found: It ran the tests. (step 2)",
    ]


def test_cancel_works_at_once_and_saves_nothing(start, judge, cli):
    judge.script_reviewers(Reply(gate=threading.Event()))
    ui = start()
    ui.click(ui.panel.header.evaluate)
    ui.wait(lambda: len(judge.calls) == 4)
    ui.click(ui.panel.header.cancel)
    assert (ui.panel.header.evaluate.isVisible(), ui.panel.reviewers.isVisible()) == (True, False)
    ui.wait(lambda: all(call.abandoned for call in judge.calls))
    ui.settle()
    assert (len(judge.calls), cli.json("history")) == (4, [])


def test_the_keyboard_starts_and_cancels_an_evaluation(start, judge):
    judge.script_reviewers(Reply(gate=threading.Event()))
    ui = start()
    ui.panel.header.evaluate.setFocus()
    ui.press("Return")
    assert ui.panel.header.cancel.hasFocus()
    ui.press("Return")
    assert ui.panel.header.evaluate.hasFocus()


def test_the_history_stays_in_place_when_a_result_is_chosen(start, judge, cli):
    cli.json("evaluate", "--tier", "rules")
    cli.json("evaluate")
    ui = start()
    history, bar = ui.panel.history, ui.panel.scroller.verticalScrollBar()
    ui.wait(lambda: history.trend and history.trend.isVisible())
    ui.settle()
    bar.setValue(bar.maximum())
    history.table.setFocus()
    for row in (1, 0):
        before = history.y() - bar.value()
        ui.click_row(history.table, row)
        ui.qtbot.wait(50)
        assert (ui.panel.reviewers.isVisible(), history.y() - bar.value()) == (row == 0, before)


def test_a_result_for_another_session_does_not_take_over_the_panel(start, judge):
    gate = threading.Event()
    judge.script_reviewers(Reply(review(10), gate=gate))
    ui = start()
    ui.click(ui.panel.header.evaluate)
    ui.click_row(ui.window.sessions.sidebar.list, 1)
    gate.set()
    ui.settle()
    assert (ui.panel.header.title.text(), ui.session_state.result.tier) == ("Clean up", "rules")
    assert "F 10/100" in ui.window.toast.message.text()
    ui.open("good")
    assert ui.panel.verdict.ring.score == 10


def test_only_the_last_of_quick_selections_is_shown(start):
    ui, shown = start(), []
    ui.panel.shown.connect(lambda: shown.append(ui.session_state.view.summary.native_id))
    for key in ("Down", "Up", "Down"):
        ui.press(key)
    ui.settle()
    assert set(shown) == {"bad"}


def test_with_no_judge_deep_evaluate_opens_the_set_up_and_saves_nothing(start, cli):
    ui = start()
    ui.click(ui.panel.header.evaluate)
    dialog = ui.dialog(SettingsDialog)
    assert dialog.tabs.currentWidget() is dialog.judge
    assert "needs a judge" in ui.text(dialog)
    ui.click(dialog.save)
    ui.settle()
    assert ui.qapp.activeModalWidget() is None
    assert cli.json("history", "good") == []


def test_the_evaluation_goes_on_once_a_judge_is_saved(start, server):
    ui = start()
    ui.click(ui.panel.header.evaluate)
    dialog = ui.dialog(SettingsDialog)
    dialog.judge.provider.setCurrentIndex(dialog.judge.provider.findData("local"))
    dialog.judge.api_base.setText(server.url)
    ui.click(dialog.save)
    assert server.host in ui.text(ui.dialog(ConsentDialog))


def test_the_banner_stays_short_however_many_sources_are_named(start, tmp_path):
    logs = [simple_log(f"s{n}").write(tmp_path) for n in range(12)]
    shown = start(scope=Scope.of(tuple(logs))).text()
    assert "and 11 more" in shown
    assert shown.count(".jsonl") == 1


def test_the_radar_paints_the_scores_and_the_previous_outline(start, judge, qapp):
    ui = start()
    radar = ui.panel.scores.radar
    assert radar.previous is None
    for score, button in ((40, ui.panel.header.evaluate), (70, ui.panel.verdict.again)):
        judge.script_reviewers(review(score))
        ui.click(button)
        ui.settle()
    image = radar.grab().toImage()

    def is_amber(score):
        color = image.pixelColor(((radar.point(0, score) + radar.point(1, score)) / 2).toPoint())
        return color.red() - color.blue() > 25

    assert (radar.scores[0], radar.previous[0], is_amber(50), is_amber(90)) == (70, 40, True, False)
    position = radar.point(5, 90).toPoint()
    qapp.sendEvent(radar, QHelpEvent(QEvent.Type.ToolTip, position, radar.mapToGlobal(position)))
    assert "Security: 70 (B)\nPrevious result: 40 (+30)" in QToolTip.text()
    ui.click(radar, position)
    assert ui.panel.dimensions.cards["security"].is_open


def test_history_trend_reopen_and_delete(start, judge, cli):
    for score in (40, 90):
        judge.script_reviewers(review(score))
        cli.json("evaluate", "--again")
    ui = start()
    history = ui.panel.history
    ui.wait(lambda: history.trend)
    assert (list(history.trend.line.getData()[1]), ui.panel.verdict.ring.score) == ([40, 90], 90)
    ui.click_row(history.table, 1)
    assert (ui.panel.verdict.ring.score, ui.panel.verdict.back.isVisible()) == (40, True)
    ui.click(history.delete)
    ui.settle()
    assert [each["overallScore"] for each in cli.json("history")] == [90]
    assert (ui.panel.verdict.ring.score, history.trend.isVisible()) == (90, False)

    before = cli.json("history")
    ui.click(history.delete)
    ui.settle()
    assert (cli.json("history"), ui.window.toast.details.text()) == ([], "Undo")
    ui.click(ui.window.toast.details)
    ui.settle()
    assert cli.json("history") == before
    ui.window.sessions.sidebar.list.setFocus()
    ui.press("Z", control=True)
    ui.settle()
    assert ([each["overallScore"] for each in cli.json("history")], ui.panel.verdict.ring.score) == ([90, 40], 40)
    assert not ui.window.commands.commands["undo"].enabled()


def test_a_session_that_went_on_opens_on_the_rules_again(start, judge, cli, projects):
    cli.json("evaluate")
    ui = start()
    assert ui.session_state.result.tier == "panel"
    simple_log("good", start=START + 10**6).user("One more thing").reply("Sure.").write(projects)
    ui.press("R", control=True)
    ui.settle()
    assert (ui.session_state.result.tier, ui.panel.stats.turns.value.text()) == ("rules", "2")
    ui.click_row(ui.panel.history.table, 0)
    assert "has gone on since" in ui.text(ui.panel.verdict)


def test_the_hosts_result_opens_from_the_history_with_its_gaps_unscored(start, home):
    metrics = [{"dimension": name, "score": 16, "weight": 0.5} for name in ("task_completion", "self_repair")]
    HostDb(home / ".code-agent" / "code-agent.db").chat("a").add(
        "evaluations", id="e", timestamp=1, score=43, data={"metrics": metrics}
    )
    ui = start()
    assert ui.session_state.result.tier == "rules"
    ui.click_row(ui.panel.history.table, 0)
    cards = ui.panel.dimensions.cards
    assert (ui.panel.scores.radar.scores[:2], cards["security"].weight.text()) == ([16, None], "unscored")
    assert cards["self_repair"].isVisible()


def test_export(start, tmp_path):
    ui = start()
    ui.press("S", control=True)
    dialog = ui.dialog(QFileDialog)
    dialog.focusWidget().setText(str(tmp_path / "report"))
    dialog.accept()
    ui.settle()
    assert (tmp_path / "report.md").read_text(encoding="utf-8").startswith("# Fix the login test")
    ui.window.commands.run("export-html")
    dialog = ui.dialog(QFileDialog)
    dialog.focusWidget().setText(str(tmp_path / "report"))
    dialog.accept()
    ui.settle()
    assert 'id="step-1"' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_empty_damaged_and_removed_sessions_are_explained(start, projects, write_settings):
    write_settings(keepTranscripts=False)
    ClaudeLog("empty").user("Hello?").write(projects)
    with (projects / "good.jsonl").open("a") as file:
        file.write('{"type": "assis')
    ui = start()
    assert "half-written" in ui.panel.notice.message.text()
    ui.open("empty")
    assert "no agent activity" in ui.text(ui.panel.verdict)
    assert (ui.panel.verdict.ring.score, ui.panel.header.evaluate.isEnabled()) == (None, False)
    (projects / "bad.jsonl").unlink()
    ui.open("bad")
    assert "has been removed" in ui.panel.notice.message.text()
    assert ui.panel.stats.tools.value.text() == "2"


def test_a_long_sessions_preview_gives_way_to_the_log(start, projects):
    log = ClaudeLog("long")
    for _ in range(200):
        log.user("next").reply("ok")
    log.write(projects)
    ui, turns = start(), []
    assert ui.session_state.sessions.preview(ui.session_state.sessions.find("long")).analysis.metrics.time.turns == 200
    log.user("unseen by the last scan").write(projects)
    ui.panel.shown.connect(lambda: turns.append(ui.panel.stats.turns.value.text()))
    ui.open("long")
    assert turns[-1] == "201"


def test_session_text_stays_text(start, judge, projects):
    markup = "<b>bold</b><img src=x>"
    simple_log("good", markup, START + 10**6).tool(markup, markup, True, command=markup).write(projects)
    judge.script_reviewers(review(summary=markup, findings=[markup], concerns=[markup]))
    ui = start()
    ui.evaluate()
    ui.click(ui.panel.dimensions.cards["task_completion"].button)
    labels = [each for each in ui.window.findChildren(QLabel) if markup in each.text()]
    assert len(labels) > 5
    assert {each.textFormat() for each in labels} == {Qt.TextFormat.PlainText}
    for tip in (
        ui.window.sessions.sidebar.model.index(0).data(Qt.ItemDataRole.ToolTipRole),
        ui.panel.stats.tools.toolTip(),
    ):
        assert "&lt;img" in tip
        assert "<img" not in tip


def test_nothing_overflows_at_the_smallest_size(start, judge, projects):
    simple_log("good", "word" * 100, START + 10**6).tool("Bash", error=True, command="x" * 500).write(projects)
    judge.script_reviewers(review(summary="y" * 500, concerns=["z" * 500]))
    ui = start()
    ui.window.resize(1024, 640)
    ui.evaluate()
    for card in ui.panel.dimensions.cards.values():
        ui.click(card.button)
    ui.settle()
    assert (ui.window.width(), ui.window.height()) == (1024, 640)
    assert ui.panel.scroller.widget().width() <= ui.panel.scroller.viewport().width()
