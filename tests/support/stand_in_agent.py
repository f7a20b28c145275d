"""Stands in for the programs `claude` and `codex`. It prints what the released ones do, and records each call."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

SESSION_ID = "01a2d653-8c28-7843-b1f4-2f9947ecbbe6"
FEATURES = ("hooks", "shell_tool", "code_mode_host", "apps", "plugins", "view_image", "memories", "goals")


class StandIn:
    """Installs both programs in a folder. `script` says what the next calls do, and the last entry repeats."""

    def __init__(self, folder):
        from tests.support.platforms import write_program  # The programs run this file without the project.

        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        for command in ("claude", "codex"):
            start = f"import runpy, sys; sys.argv[1:1] = {[str(folder), command]!r}; "
            write_program(folder / command, start + f"runpy.run_path({__file__!r}, run_name='__main__')")
        self.script({})

    def script(self, *steps):
        (self.folder / "script.json").write_text(json.dumps(steps))

    @property
    def calls(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("call-*.json"))]


def filled(schema):
    """Returns a value that fits a JSON schema."""
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return filled(schema["anyOf"][0])
    if schema["type"] == "object":
        return {name: filled(part) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"])] * schema.get("minItems", 0)
    number = min(80, schema.get("maximum", 80))
    return {"string": "Sound work.", "boolean": True, "integer": number, "number": number}[schema["type"]]


def _claude_events(step, reply):
    start = {"type": "system", "subtype": "init", "session_id": SESSION_ID, "tools": ["StructuredOutput"]}
    usage = {"input_tokens": 700, "cache_read_input_tokens": 300, "output_tokens": 70}
    result = {"type": "result", "subtype": "success", "is_error": False, "result": reply, "usage": usage}
    if "error" in step:
        result |= {"is_error": True, "result": step["error"], "api_error_status": step.get("status")}
    return [start | step.get("init", {}), result | step.get("result", {})]


def _codex_events(step, reply):
    start = {"type": "thread.started", "thread_id": SESSION_ID}
    if "error" in step:
        return [start, {"type": "turn.failed", "error": {"message": step["error"]}}]
    items = [
        {"type": "error", "message": "A warning."},
        *step.get("items", []),
        {"type": "agent_message", "text": reply},
    ]
    usage = {"input_tokens": 1000, "cached_input_tokens": 300, "output_tokens": 70}
    return [
        start,
        *({"type": "item.completed", "item": item} for item in items),
        {"type": "turn.completed", "usage": usage},
    ]


def _answer(folder, command, arguments, step):
    def after(flag):
        return arguments[arguments.index(flag) + 1] if flag in arguments else None

    if command == "claude":
        system, schema = after("--system-prompt-file"), after("--json-schema")
    else:
        system = next(json.loads(each.partition("=")[2]) for each in arguments if each.startswith("model_instr"))
        schema = after("--output-schema") and Path(after("--output-schema")).read_text("utf-8")
    child = subprocess.Popen([sys.executable, "-ISc", "import time; time.sleep(60)"]) if step.get("hangs") else None
    call = {"arguments": arguments, "system": Path(system).read_text("utf-8"), "text": sys.stdin.buffer.read().decode()}
    call |= {
        "environment": dict(os.environ),
        "folder": str(Path.cwd()),
        "files": [each.name for each in Path().iterdir()],
    }
    call |= {"pids": [os.getpid(), child and child.pid], "started": time.time()}
    time.sleep(step.get("seconds", 0))
    (draft := folder / f"draft-{os.getpid()}").write_text(json.dumps(call | {"ended": time.time()}))
    draft.rename(folder / f"call-{time.time_ns()}.json")
    if child:
        child.wait()
    if saved := step.get("saves"):
        Path(saved).parent.mkdir(parents=True, exist_ok=True)
        Path(saved).write_text("{}")
    if "stderr" in step:
        print(step.get("stdout", ""))
        sys.exit(step["stderr"])
    reply = step.get("reply") or (json.dumps(filled(json.loads(schema))) if schema else "OK")
    for event in (_claude_events if command == "claude" else _codex_events)(step, reply):
        print(json.dumps(event))


def _main(folder, command, *arguments):
    steps = json.loads((folder / "script.json").read_text())
    step = steps[min(len(list(folder.glob("call-*.json"))), len(steps) - 1)]
    if arguments[-2:] == ("features", "list"):
        for name in FEATURES:
            print(name, step.get("features", {}).get(name, "stable false"))
    elif arguments == ("login", "status"):
        sys.exit("Not logged in" if step.get("signed_out") else 0)
    else:
        _answer(folder, command, arguments, step)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *sys.argv[2:])
