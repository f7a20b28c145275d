"""Builds conversations whose requests cost round sums, for the Overview."""

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import ClaudeLog, usage
from tests.support.monitored import SONNET

BROKEN = "That's wrong, it still crashes."
FREE = usage(input=0, output=0)


def change(log, prompt, model=SONNET, output=100_000):
    """Adds a request that writes a file and tests it. It costs $1.50 with Sonnet, and $2.50 with Opus."""
    log.user(prompt)
    path = f"{log.records[-1]['cwd']}/cart.py"
    calls = {"Write": {"file_path": path, "content": f"STEP = {len(log.records)}\n"}, "Bash": {"command": "pytest -q"}}
    for name, arguments in calls.items():
        call = {"type": "tool_use", "id": f"call-{log.session_id}-{len(log.records)}", "name": name, "input": arguments}
        log.reply([call], model=model, tokens=FREE).result(call["id"], "3 passed")
    return log.reply("Done.", model=model, tokens=usage(input=0, output=output))


def fine(name, start, model=SONNET, **common):
    return change(ClaudeLog(name, start, **common), f"Add the {name} page", model)


def fixed(name, start, model=SONNET, output=100_000, **common):
    return change(fine(name, start, model, **common), BROKEN, model, output)


def asking_log(name, ago=60_000):
    return ClaudeLog(name, now_ms() - ago).user("Add a cache").reply("Should it be in memory, or on disk?", tokens=FREE)
