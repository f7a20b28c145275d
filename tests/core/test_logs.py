import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest
from msgspec import Struct

from codeagent_eval.core.base.errors import AppError, Cancelled
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.logs import file, log, operations
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.events import Event, IndexProgress, Notice, SourceChanged
from codeagent_eval.core.model.findings import Severity
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import simple_log
from tests.support.logs import logged


class Detail(Struct):
    kind: str
    title: str
    severity: Severity


class SomethingNew(Event, frozen=True):
    session_id: str
    level: int
    text: str
    model: str
    detail: Detail
    by_project: dict[str, float]


@pytest.fixture
def app():
    made = App(AppPaths.from_environment())
    yield made
    made.close()


def start(script):
    return subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)


def test_a_command_and_its_scan_each_have_a_trace_id_and_a_timing(cli, projects):
    simple_log().write(projects)
    cli("usage")
    cli("usage")
    cli.error("analyze", "private-words")
    scan, first, second, failed = logged()
    assert [each["operation"] for each in logged()] == ["scan", "usage", "usage", "analyze"]
    assert (scan["parentTraceId"], scan["data"]) == (first["traceId"], {"status": "ok", "items": 1})
    assert len({each["traceId"] for each in (scan, first, second)}) == 3
    assert 0 <= scan["durationMs"] <= first["durationMs"]
    assert (first["level"], failed["level"]) == ("info", "warning")
    assert failed["data"] == {"status": "failed", "error": "InputError"}
    assert cli.json("doctor")["log"] == str(AppPaths.from_environment().log)
    assert "app.jsonl" in cli("doctor").out


def test_wrong_usage_is_no_crash(cli):
    cli.error("trace", "--content")
    assert [each["data"]["status"] for each in logged()] == ["failed"]


@pytest.mark.parametrize(("error", "status"), [(Cancelled, "cancelled"), (AppError, "failed"), (KeyError, "crashed")])
def test_an_operation_says_how_it_ended(app, error, status):
    with pytest.raises(error), operation(app.bus, "work"):
        raise error
    assert (logged()[0]["data"]["status"], operations.current()) == (status, None)


def test_an_unknown_event_is_logged_without_its_text(app):
    detail = Detail("loop", "private", Severity.MAJOR)
    app.bus.publish(SomethingNew("codex:1", 80, "private", "some private words", detail, {"private": 1.0}))
    (line,) = logged("something_new")
    assert (line["level"], line["data"]) == (
        "info",
        {"sessionId": "codex:1", "level": 80, "detail": {"kind": "loop", "severity": "major"}, "byProjectCount": 1},
    )


def test_progress_and_idle_rescans_write_nothing(app, projects):
    simple_log().write(projects)
    for n in range(10):
        Sessions(app, Scope()).refresh(CancelToken())
        app.bus.publish(IndexProgress(n, 10))
        app.bus.publish(SourceChanged("a"))
    assert [each["operation"] for each in logged()] == ["scan"]


def test_a_flood_is_cut_off_and_counted(app, monkeypatch):
    for _ in range(100):
        app.bus.publish(Notice("It is postgres://me:hunter2@db"))
        with suppress(AppError), operation(app.bus, "scan", routine=True):
            raise AppError
    assert (len(logged("notice")), len(logged("operation_finished"))) == (30, 1)
    assert logged()[0]["data"] == {"message": "It is postgres://me:[REDACTED]@db"}
    monkeypatch.setattr(log, "_PERIOD_SECONDS", 0)
    app.bus.publish(Notice("Again"))
    assert logged()[-1]["skipped"] == 70


def test_the_debug_level_shows_everything(app, monkeypatch):
    monkeypatch.setenv(log.LEVEL_VARIABLE, "debug")
    for n in range(40):
        app.bus.publish(IndexProgress(n, 40))
    assert [(each["level"], each["data"]["done"]) for each in logged()] == [("debug", n) for n in range(40)]


@pytest.mark.parametrize("room", [10**9, 30_000])
def test_processes_that_write_and_rotate_at_once_lose_no_line_and_keep_to_the_bound(room):
    script = f"""
import os
from codeagent_eval.core.logs import file
from codeagent_eval.core.base.paths import AppPaths
file.FILE_BYTES, file.OLD_BYTES = 10_000, {room}
for n in range(1000):
    file.append(AppPaths.from_environment().log, {{"event": "x" * 50, "pid": os.getpid(), "n": n}})
"""
    assert [each.communicate()[1] for each in [start(script) for _ in range(3)]] == [""] * 3
    sizes = [path.stat().st_size for path in AppPaths.from_environment().log.parent.iterdir()]
    lines = {(each["pid"], each["n"]) for each in logged()}
    assert len(sizes) > 2
    assert sum(sizes) < room + 20_000
    assert len(lines) == 3000 or room == 30_000


@pytest.mark.parametrize("obstacle", ["logs", "logs/app.jsonl/inner"])
def test_a_log_that_cannot_be_written_harms_no_command(cli, projects, home, obstacle):
    simple_log().write(projects)
    (home / "app" / obstacle).parent.mkdir(parents=True)
    (home / "app" / obstacle).touch()
    outcome = cli("evaluate", "--tier", "rules", "--json")
    assert (outcome.status, outcome.err, json.loads(outcome.out)["tier"]) == (0, "", "rules")


def test_a_full_disk_leaves_no_half_line(monkeypatch):
    path, write = AppPaths.from_environment().log, os.write
    file.append(path, {"event": "first"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda to, data: write(to, data[:5]))
        file.append(path, {"event": "lost"})
    file.append(path, {"event": "last"})
    assert [each["event"] for each in logged()] == ["first", "last"]
    assert sys.platform == "win32" or [each.stat().st_mode & 0o077 for each in (path, *path.parents[:2])] == [0] * 3


def test_records_and_uncaught_errors_are_logged_without_what_they_quote():
    script = """
import logging
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.logs import redact_logs
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import ProcessRunner
redact_logs()
for _ in range(20):
    logging.warning("Line %d says %s", 7, "private")
with operation(EventBus(), "reading"):
    runner = ProcessRunner(1)
    runner.call(CancelToken(), logging.warning, "private")
    runner.call(CancelToken(), int, "private")
"""
    assert "ValueError" in start(script).communicate()[1]
    *own, childs, uncaught = logged()
    assert [each["data"]["message"] for each in own] == ["Line 7 says …"] * 3
    assert (uncaught["event"], uncaught["level"], uncaught["traceId"]) == ("exception", "error", childs["traceId"])
    here, there = uncaught["data"]["errors"]
    assert here["type"] == "ValueError"
    assert there["stack"][-1].endswith(" _call_in_child")
    assert "private" not in json.dumps(logged())
