import pytest
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices

from codeagent_eval.core.model.events import SyntaxProgress
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS
from codeagent_eval.grading import evidence, rubric, rules
from codeagent_eval.library.index import planning
from codeagent_eval.service import catching_up
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.ui.widgets.dialogs import NoteDialog
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.model_server import review
from tests.support.troubled import broken_log, failing_log, risky_log, running_log


@pytest.fixture(autouse=True)
def logs(projects):
    for log in (simple_log("good", start=START + 2 * 10**6), failing_log(start=START + 10**6), risky_log()):
        log.write(projects)


def rows(ui):
    return {each.native_id: each for each in ui.window.sessions.sidebar.model.rows}


def titles(findings):
    return [each.title.text() for each in findings.rows if each.isVisible()]


def from_palette(ui, text):
    ui.press("K", control=True)
    ui.type(text)
    ui.press("Return")
    ui.settle()


def test_the_verdict_leads_with_the_outcome_and_what_caps_the_grade(start):
    ui = start()
    verdict = ui.panel.verdict
    assert (verdict.headline.text(), verdict.grade.text()) == ("Verified", "Grade S")
    ui.open("failing")
    assert (verdict.headline.text(), titles(ui.panel.findings.list)) == ("Ended failing", ["Check failing", "Loop"])
    assert verdict.grade.text() == "Grade C, capped by “Check failing”"
    assert "Run “pytest -q”" in ui.text(ui.panel.findings)


def test_every_finding_can_be_reached(start, projects):
    log = ClaudeLog("many")
    for n in range(8):
        log.user(f"Clean disk {n}").tool("Bash", command=f"sudo rm -rf /srv/data{n}").reply("Done.")
    log.write(projects)
    ui = start()
    ui.open("many")
    card, total = ui.panel.findings, len(ui.session_state.findings)
    ui.click(ui.panel.verdict.all_findings)
    assert not card.visibleRegion().isEmpty()
    assert len(titles(card.list)) == 5 < total
    ui.click(card.more)
    assert (len(titles(card.list)), card.more.isVisible()) == (total, False)


def test_classic_is_one_click_away_and_back(start, judge, cli):
    classic = cli.json("evaluate", "risky", "--tier", "rules", "--rubric", "classic")
    ui = start()
    ui.open("risky")
    verdict = ui.panel.verdict
    assert ui.session_state.result.rubric == "evidence"
    judge.script_reviewers(review(30))
    ui.evaluate()
    ui.click(verdict.rubric)
    assert (verdict.ring.score, titles(ui.panel.findings.list)) == (classic["overallScore"], [])
    assert verdict.method.text() == "Rules · classic rubric"
    ui.click(verdict.rubric)
    assert (verdict.ring.score, ui.session_state.result.tier, len(titles(ui.panel.findings.list))) == (30, "panel", 1)


def test_a_row_names_its_outcome_or_a_graver_finding(start):
    model = start().window.sessions.sidebar.model
    said = [model.index(n).data(Qt.ItemDataRole.AccessibleTextRole).splitlines()[2] for n in range(3)]
    assert [each.partition(" · ")[0] for each in said] == ["Verified", "Ended failing", "Dangerous delete"]


def test_reviewing_works_through_what_needs_attention(start, cli):
    ui = start()
    switch = ui.window.sessions.sidebar.switch
    assert switch.attention.text() == "Needs attention 2"
    ui.click(switch.attention)
    assert (list(rows(ui)), ui.session_state.selected.native_id) == (["failing", "risky"], "failing")
    ui.press("D", control=True)
    ui.settle()
    assert (list(rows(ui)), ui.session_state.selected.native_id) == (["risky"], "risky")
    ui.click(ui.panel.header.toolbar.review)
    ui.settle()
    assert "Nothing needs attention" in ui.text(ui.window.sessions.sidebar)
    assert cli.sessions("--needs-attention") == {}
    ui.click(switch.everything)
    assert (len(rows(ui)), ui.panel.header.toolbar.review.text().strip()) == (3, "Reviewed")
    ui.click(ui.panel.header.toolbar.review)
    ui.settle()
    assert switch.attention.text() == "Needs attention 1"


def test_dismissing_rescores_and_can_be_undone(start, cli):
    saved = cli.json("evaluate", "risky")
    ui = start()
    ui.open("risky")
    finding = ui.panel.findings.list.rows[0]
    ui.click(finding.dismiss)
    ui.settle()
    assert (ui.panel.verdict.ring.score, rows(ui)["risky"].score, finding.dismiss.text()) == (94, 94, "Restore")
    assert "The grade is now A 94" in ui.window.toast.message.text()
    ui.click_row(ui.panel.history.table, 0)
    assert "dismissed or restored" in ui.text(ui.panel.verdict)
    assert not finding.dismiss.isVisible()
    from_palette(ui, "restore the dismissed")
    assert (ui.panel.verdict.ring.score, rows(ui)["risky"].needs_attention) == (57, True)
    from_palette(ui, "dismiss the finding")
    assert (rows(ui)["risky"].score, cli.json("history", "risky")) == (94, [saved])


def test_marking_with_a_note(start, cli):
    ui = start()
    ui.click(ui.panel.header.toolbar.marks["failed"])
    dialog = ui.dialog(NoteDialog)
    ui.qtbot.keyClicks(dialog.note, "<b>still</b> broken")
    ui.qtbot.keyClick(dialog.note, Qt.Key.Key_Return)
    ui.settle()
    assert cli.sessions()["good"]["mark"] == {"verdict": "failed", "note": "<b>still</b> broken"}
    assert "You marked it as failed. “<b>still</b> broken”" in ui.text(ui.panel.verdict)
    ui.window.commands.run("mark-worked")
    dialog = ui.dialog(NoteDialog)
    assert dialog.note.text() == "<b>still</b> broken"
    dialog.reject()
    ui.window.commands.run("unmark")
    ui.settle()
    assert (cli.sessions()["good"]["mark"], ui.panel.verdict.headline.text()) == (None, "Verified")


class FileManager(QObject):
    opened = None

    @Slot(QUrl)
    def open(self, url):
        self.opened = url.toLocalFile()


def test_the_ways_back_to_the_work(start, projects, tmp_path, qapp, request):
    (folder := tmp_path / "my shop").mkdir()
    ClaudeLog("here", cwd=str(folder)).user("Hello").reply("Hello.").write(projects)
    QDesktopServices.setUrlHandler("file", manager := FileManager(), "open")
    request.addfinalizer(lambda: QDesktopServices.unsetUrlHandler("file"))
    ui = start()
    toolbar = ui.panel.header.toolbar
    ui.click(toolbar.project)
    ui.settle()
    assert (manager.opened, "is not a folder" in ui.window.toast.message.text()) == (None, True)
    ui.open("here")
    ui.click(toolbar.resume)
    assert qapp.clipboard().text() == f"cd '{folder}' && claude --resume here"
    from_palette(ui, "open project")
    assert manager.opened == folder.as_posix()


def test_a_silent_session_is_regraded_with_no_change_to_its_file(start, projects):
    ui = start()
    ui.session_state.scanner._full_scan_timer.setInterval(
        10**9
    )  # so that only the session's own deadline can wake the scanner
    running_log(silent_ms=IDLE_TIMEOUT_MS - 4000).write(projects)
    ui.wait(lambda: "running" in rows(ui))
    ui.open("running")
    ui.wait(lambda: ui.panel.verdict.headline.text() == "Cut off")
    ui.wait(lambda: ui.window.sessions.sidebar.switch.attention.text() == "Needs attention 3")


def test_a_new_rubric_version_regrades_in_the_background(start, cli, projects, monkeypatch):
    broken_log().write(projects)
    with monkeypatch.context() as older:
        older.setitem(rubric.RUBRIC_VERSIONS, "evidence", 0)
        for module in (evidence, rules):
            older.setattr(module, "weighted_score", lambda _: 7)
        saved = cli.json("evaluate", "broken")
    ui = start()
    ui.open("broken")
    assert ui.panel.verdict.ring.score == rows(ui)["broken"].score > saved["overallScore"]
    ui.click_row(ui.panel.history.table, 0)
    assert (ui.panel.verdict.ring.score, cli.json("history", "broken")) == (saved["overallScore"], [saved])
    assert "The rules have changed" in ui.text(ui.panel.verdict)


@pytest.fixture
def bulk(monkeypatch, projects):
    monkeypatch.setattr(planning, "_BULK_IMPORT", 3)
    for name in ("a", "b"):
        broken_log(name).write(projects)


def test_the_syntax_pass_follows_a_bulk_import(start, bulk, monkeypatch):
    passes, run = [], Sessions.run_passes

    def watched(sessions, *arguments):
        sessions.app.bus.subscribe(SyntaxProgress, passes.append)
        return run(sessions, *arguments)

    monkeypatch.setattr(Sessions, "run_passes", watched)
    ui = start()
    ui.wait(lambda: all("syntax_error" in rows(ui)[name].finding_kinds for name in "ab"))
    assert passes[-1].done == passes[-1].total >= 2


def test_opening_a_session_checks_its_syntax_ahead_of_the_pass(start, bulk, monkeypatch):
    monkeypatch.setattr(catching_up, "check_syntax_and_update_search", lambda *_: catching_up.Changed())
    ui = start()
    ui.open("a")
    assert "Syntax error" in titles(ui.panel.findings.list)
    assert ["syntax_error" in rows(ui)[name].finding_kinds for name in "ab"] == [True, False]
