"""Sessions whose totals can be worked out by hand, and a way to ask the monitor about them."""

from datetime import date

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.monitor.selection import Selection
from codeagent_eval.service.app import App
from codeagent_eval.service.monitoring import Monitor
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import ClaudeLog, usage

SONNET, OPUS = "claude-sonnet-4-5", "claude-opus-4-5"
HOUR = 3_600_000


def days_ago(n, hour=1):
    return day_start(date.today(), -n) + hour * HOUR


def timed_call(log, name, seconds, output="ok", error=False, **arguments):
    call_id = f"call-{log.session_id}-{len(log.records)}"
    log.reply([{"type": "tool_use", "id": call_id, "name": name, "input": arguments}])
    log.clock += round(seconds * 1000) - 1000
    return log.result(call_id, output, error)


def spender(name, start, model=SONNET, cwd="/home/dev/shop", **tokens):
    return ClaudeLog(name, start, cwd=cwd).user(f"Ask {name}").reply("Done.", model=model, tokens=usage(**tokens))


def looper(name, start):
    log = ClaudeLog(name, start).user("Make the tests pass")
    log.tool("Write", file_path="/home/dev/shop/app.py", content="x = 1\n")
    for _ in range(5):
        log.tool("Bash", "Exit code 1\nFAILED test_app.py::test_x\n1 failed", error=True, command="pytest")
    return log.reply("They still fail.")


def overloaded(log, attempts):
    for attempt in range(1, attempts + 1):
        error = {
            "status": 529,
            "error": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        }
        log.add("system", subtype="api_error", level="error", error=error, retryAttempt=attempt, maxRetries=10)
    return log


def monitor_of(*sources):
    sessions = Sessions(App(AppPaths.from_environment()), Scope.of(sources))
    sessions.refresh(CancelToken())
    return Monitor(sessions)


def asking(*sources):
    """Indexes the sources, and returns a function that takes a report, then the filters."""
    monitor = monitor_of(*sources)
    return lambda report, *options, **chosen: monitor.ask(Selection(**chosen), lambda cut: report(cut, *options))[0]
