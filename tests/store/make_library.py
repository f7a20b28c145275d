"""Has the app fill a library from invented sessions: `python -m tests.store.make_library tests/store/version_N`.

Run it once for each released format. A library that is checked in is never made again.
"""

import io
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, redirect_stdout
from pathlib import Path

import zstandard

from codeagent_eval.cli.entry import execute
from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.code.reviewing import give_score, reviews_of
from codeagent_eval.service import alerting, bulk
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import runs
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support import cases, lab, workflow
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog, counts
from tests.support.environment import scratch_environment
from tests.support.host_db import HostDb
from tests.support.model_server import ModelServer, Reply, review
from tests.support.monitored import overloaded
from tests.support.troubled import broken_log, failing_log, risky_log

INVENTED = "/invented"
"""Takes the place of the scratch folder in all that is kept."""
_MODELS = ("claude-sonnet-4-5", "gpt-5", "kimi-k2.5", "openai/judge", "openai/coder")
_EVALUATORS = [
    {"type": "CODE", "name": "Runs", "timeoutMs": 20_000},
    {"type": "PROMPT", "name": "Judged", "template": "Mark this answer: {{model_response}}"},
    {"type": "REGEX", "name": "Returns", "patterns": [{"pattern": "return x"}]},
    {"type": "HUMAN", "name": "Read", "criteria": [{"criterion": "Clear"}]},
]


def run(*arguments, status=0):
    with redirect_stdout(io.StringIO()) as out:
        assert execute([*map(str, arguments), "--json"]) == status, arguments
    return json.loads(out.getvalue() or "null")


def write_settings(home, server):
    model = {"provider": "local", "model": "openai/judge", "apiBase": server.url}
    settings = {
        "sources": [str(home / "logs")],
        "judge": model | {"reviewers": {"ux_expert": model | {"model": "openai/coder"}}},
        "budgets": {"perMonthUsd": 1, "projects": {"shop": {"perDayUsd": 500}}},
        "prices": {name: {"input": 10, "output": 100} for name in _MODELS},
        "theme": "dark",
        "language": "en",
    }
    (home / "app").mkdir()
    (home / "app" / "settings.json").write_text(json.dumps(settings))
    app = App(AppPaths.from_environment())
    app.change_settings(lambda settings: settings)  # which writes every key
    return app


def write_logs(logs):
    for log in (simple_log("good"), failing_log(), broken_log(), simple_log("private")):
        log.write(logs)
    simple_log("good").fork("fork").user("Now the logout").reply("Done.").write(logs)
    titles = ClaudeLog("titles").raw(type="summary", summary="Login repaired", leafUuid=simple_log("good").last_uuid)
    titles.write(logs).write_text(titles.text + "{damaged\n")
    torn = overloaded(ClaudeLog("torn").user("你好"), 2).reply("你好！")
    torn.write(logs).write_text(torn.text + "{damaged\n")
    limits = {"primary": {"used_percent": 42.0, "window_minutes": 300}}
    spent = {"total_token_usage": counts(), "last_token_usage": counts()}
    CodexLog().user("List the files").reply("Two.").event("token_count", info=spent, rate_limits=limits).write(logs)
    host = HostDb(logs / "code-agent.db", wal=False).chat("hosted")
    host.add("evaluations", id="by-the-host", timestamp=host.clock, score=77, grade="B", data={"aiSummary": "不错"})


def use_sessions(app, logs, server):
    sessions = Sessions(app, Scope())
    sessions.refresh(CancelToken())
    alerting.Alerter(app).check(CancelToken())
    risky_log(start=now_ms()).write(logs)
    overloaded(ClaudeLog("dear", now_ms()).user("Go").reply("On it", tokens=usage(110_000)), 20).reply("Done").write(
        logs
    )
    sessions.refresh(CancelToken())
    alerting.Alerter(app).check(CancelToken())

    server.script_reviewers(review(40, False), review(60), review(90), Reply("No", 403))
    run("evaluate", "failing", "--yes")
    server.script_reviewers("Not JSON")
    run("evaluate", "broken", "--yes")
    run("evaluate", "failing", "--tier", "rules")
    run("evaluate", "good", "--tier", "rules", "--rubric", "classic")
    run("delete", run("evaluate", "good", "--tier", "rules")["id"])
    loop = next(each for each in run("analyze", "failing")["findings"] if each["kind"] == "loop")
    run("dismiss", "failing", loop["id"])
    run("mark", "good", "worked")
    run("mark", "failing", "failed", "--note", "总数还是错的")
    run("review", "risky")
    run("forget", "private")
    bulk.enqueue(sessions, [sessions.find("good")], bulk.BulkOptions())


def use_lab(app, home, server):
    coder = ("--model", "openai/coder", "--api-base", server.url, "--yes")
    suite = lab.write_suite(home, size=2)
    (home / "evaluators.json").write_text(json.dumps(_EVALUATORS))
    run("lab", "evaluators", "--save", home / "evaluators.json")
    verdict = {"score": 80, "reasoning": "Plain."}
    server.script["other"] = lambda call: verdict if "Mark this" in call.data else lab.solve(call, wrong=[2])
    run("lab", "code", suite, *coder, "--name", "Code", *(f"--evaluator={each['name']}" for each in _EVALUATORS))
    records = runs.find(app, None)
    give_score(records, reviews_of(records)[0], [70], "Clear enough")
    run("lab", "code", suite, "--answers", lab.write_answers(home, "given", True, False), "--name", "Answers")
    run(
        "lab",
        "code",
        suite,
        *coder,
        "--name",
        "Paused",
        "--workers",
        1,
        "--max-tokens",
        100,
        "--max-cost",
        0.025,
        status=1,
    )

    app.paths.cases.mkdir()
    server.script["other"] = cases.playing(cases.LOOK, cases.FIX)
    case = cases.write_case(app.paths.cases, "timeout.json")
    run("lab", "case", case, *coder, "--name", "Case")
    run("lab", "case", case, "--replay", "--name", "Replay")
    run("lab", "case", case, "--agent", "true", "--yes", "--name", "Agent")
    server.script["other"] = workflow.obey
    run("lab", "workflow", *coder, "--tests", 1, "--name", "Workflow")
    run("lab", "workflow", "--baseline", "--tests", 1, "--flaw", "missing_step", "--name", "Baseline")
    run("sessions", "--lab")


def keep(home, target):
    """Without the caches and the log, and without a trace of where it was made."""

    def moved(value):
        if isinstance(value, bytes) and value.startswith(zstandard.FRAME_HEADER):
            return zstandard.compress(moved(zstandard.decompress(value).decode()).encode())
        return value.replace(str(home), INVENTED) if isinstance(value, str) else value

    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.create_function("moved", 1, moved)
        columns = "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        for table, column in library.execute(columns).fetchall():
            library.execute(f"UPDATE {table} SET {column} = moved({column}) WHERE {column} != moved({column})")
        library.execute("VACUUM")
    shutil.copytree(home / "app", target, ignore=shutil.ignore_patterns("logs", "search", "*.db-*"))
    for path in target.rglob("*"):
        if path.is_file() and path.suffix != ".db":
            path.write_text(moved(path.read_text(encoding="utf-8")), encoding="utf-8")


def main(target):
    with tempfile.TemporaryDirectory() as scratch, closing(ModelServer()) as server:
        home = Path(scratch).resolve()
        environment = scratch_environment(home)
        os.environ.clear()
        os.environ.update(environment)
        (home / "tmp").mkdir()
        tempfile.tempdir = str(home / "tmp")  # the Lab records where its workspaces were
        app = write_settings(home, server)
        write_logs(home / "logs")
        use_sessions(app, home / "logs", server)
        use_lab(app, home, server)
        keep(home, target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
