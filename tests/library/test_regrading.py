import subprocess
import sys
import time

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.grading import evidence, rubric
from codeagent_eval.library.index import planning
from codeagent_eval.library.views import inspection
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.troubled import broken_log, failing_log, running_log


@pytest.fixture
def wait_minutes(monkeypatch):
    clock = time.time
    return lambda minutes: monkeypatch.setattr(time, "time", lambda: clock() + 60 * minutes)


@pytest.fixture
def bulk(monkeypatch, projects):
    monkeypatch.setattr(planning, "_BULK_IMPORT", 3)
    for log in (broken_log("a"), broken_log("b"), simple_log("good")):
        log.write(projects)


def with_bad_syntax(listed):
    return {key for key, each in listed.items() if "syntax_error" in each["findingKinds"]}


@pytest.mark.parametrize("is_removed", [False, True])
def test_silence_ends_a_session_in_progress(cli, projects, wait_minutes, is_removed):
    path = running_log().write(projects)
    assert cli.sessions()["running"]["outcome"]["status"] == "in_progress"
    if is_removed:
        path.unlink()
    wait_minutes(9)
    assert cli.sessions()["running"]["outcome"]["status"] == "in_progress"
    wait_minutes(11)
    row = cli.sessions()["running"]
    assert (row["outcome"]["status"], row["grade"], row["needsAttention"]) == ("cut_off", "C", True)


def test_a_review_made_in_progress_does_not_cover_the_ending(cli, projects, wait_minutes):
    running_log().write(projects)
    cli.json("review", "running")
    wait_minutes(11)
    assert cli.sessions()["running"]["needsAttention"]


def test_a_new_rubric_version_regrades_the_list_and_not_the_history(cli, projects, monkeypatch, write_settings):
    write_settings(keepTranscripts=False)
    for name in ("present", "kept", "gone"):
        broken_log(name).write(projects)
    saved = [cli.json("evaluate", name) for name in ("present", "kept")]
    for name in ("kept", "gone"):
        (projects / f"{name}.jsonl").unlink()
    before = cli.sessions()
    monkeypatch.setattr(evidence, "weighted_score", lambda _: 7)
    assert cli.sessions() == before

    monkeypatch.setitem(rubric.RUBRIC_VERSIONS, "evidence", rubric.RUBRIC_VERSIONS["evidence"] + 1)
    after = cli.sessions()
    assert after["present"]["score"] == after["kept"]["score"] == 7 != before["present"]["score"]
    assert after["gone"] == before["gone"]
    assert [*cli.json("history", "present"), *cli.json("history", "kept")] == saved


def test_a_bulk_import_checks_syntax_on_the_next_run(cli, bulk):
    assert "next run" in cli("sessions").err
    assert with_bad_syntax(cli.sessions()) == {"a", "b"}
    assert cli("sessions").err == ""


def test_the_first_pass_of_a_bulk_import_does_not_parse_files(cli, bulk):
    assert with_bad_syntax(cli.sessions()) == set()


def test_a_bulk_import_leaves_a_long_sessions_preview_to_the_second_pass(cli, bulk, projects):
    log = ClaudeLog("long")
    for _ in range(200):
        log.user("next").reply("ok")
    log.write(projects)
    first = cli.sessions()["long"]
    library_ref = Sessions(App(AppPaths.from_environment()), Scope()).library_ref
    assert inspection.preview(library_ref, "claude-code:long") is None
    assert cli.sessions()["long"] == first
    assert inspection.preview(library_ref, "claude-code:long").metrics.time.turns == 200


def test_a_filter_on_grades_waits_for_the_syntax_check(cli, bulk):
    assert set(cli.sessions("--needs-attention")) == {"a", "b"}


def test_a_session_that_is_named_is_checked_at_once(cli, bulk):
    assert "syntax_error" in cli.json("analyze", "a")["session"]["findingKinds"]


def test_usage_loads_no_detector(cli, projects):
    failing_log().write(projects)
    cli.sessions()
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *cli.command[1:], "usage"], capture_output=True, encoding="utf-8"
    )
    assert "Total" in run.stdout
    assert [
        name for name in ("analysis.session_analysis", "analysis.detectors", "tree_sitter") if name in run.stderr
    ] == []
