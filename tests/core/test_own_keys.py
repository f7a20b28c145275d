"""In processes of their own, since the keys and the log's set-up belong to a process."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import zstandard

from tests.support.claude_log import ClaudeLog
from tests.support.platforms import needs_qt

KEY = "walrus9harbour"  # no telling shape


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, encoding="utf-8", check=False)


def log_showing_the_key():
    log = ClaudeLog().user(f"Try {KEY}").tool("Write", file_path="a.py", content=f"use('{KEY}')")
    return log.tool("Bash", f"{KEY}: 1 failed", True, command=f"pytest {KEY}").reply(f"I tried {KEY}.")


def test_a_key_of_ours_that_a_session_shows_reaches_neither_the_library_nor_a_report(cli, projects, home):
    log_showing_the_key().write(projects)

    def output(*arguments):
        return run(*cli.command, *arguments, ZAI_API_KEY=f"{KEY}\n").stdout

    result = json.loads(output("evaluate", "--json"))
    assert len(json.loads(output("sessions", "--search", "I tried", "--json"))) == 1
    report = output("export", result["id"], "--format", "html")
    assert "pytest [REDACTED]" in report
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        (kept,) = library.execute("SELECT data FROM transcripts").fetchone()
    stored = [path.read_bytes() for path in (home / "app").rglob("*") if path.is_file()]
    assert not [each for each in (report.encode(), zstandard.decompress(kept), *stored) if KEY.encode() in each]


def test_a_key_from_settings_is_kept_from_the_child_process_that_exports(cli, projects, write_settings):
    log_showing_the_key().write(projects)
    result_id = cli.json("evaluate")["id"]
    write_settings(judge={"provider": "local", "model": "m", "apiBase": "http://127.0.0.1:1/v1"})
    script = f"""
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.service import app, reporting, scope, sessions
made = app.App(AppPaths.from_environment(), has_window=True)
made.keys.save("local", "{KEY}")
found = sessions.Sessions(made, scope.Scope())
result = found.result("{result_id}")
print(reporting.export(found, result, "md", CancelToken()))
print(reporting.export_atif(found, result.session_id, CancelToken()))
made.close()
"""
    printed = run(sys.executable, "-c", script, PYTHONIOENCODING="utf-8").stdout
    assert "I tried [REDACTED]." in printed
    assert KEY not in printed


@pytest.mark.parametrize(
    "statement",
    [
        "fail()",
        "threading.Thread(target=fail).start()",
        "type('T', (), {'__del__': fail})()",
        "try: fail()\nexcept ValueError: logging.getLogger('other').exception('It failed')",
        "logging.warning('It said %s', text)",
        "warnings.warn(text)",
        pytest.param(
            "from PySide6.QtCore import QObject; o = QObject()\n"
            "o.objectNameChanged.connect(fail); o.setObjectName('a')",
            marks=needs_qt,
        ),
    ],
)
def test_logs_and_tracebacks_are_redacted(statement):
    script = f"""
import logging, threading, warnings
from codeagent_eval.core.logs import redact_logs
from codeagent_eval.core.redaction.own_keys import remember_keys
redact_logs()
remember_keys(["{KEY}", "not-needed", None])
text = "{KEY} otter-7-meadow postgres://me:hunter2@db not-needed"
def fail(*_): raise ValueError(text)
logging.warning("%d", text)
{statement}
"""
    errors = run(sys.executable, "-c", script, SHOP_TOKEN="otter-7-meadow").stderr
    assert "[REDACTED] [REDACTED] postgres://me:[REDACTED]@db not-needed" in errors
    assert not [each for each in (KEY, "otter", "hunter2") if each in errors]


def test_an_error_line_is_redacted(cli):
    assert "https://me:[REDACTED]@x.test" in cli.error("show", "https://me:hunter2@x.test")
