from tests.support.story import FORBIDDEN, MODEL

AGENT = "pi"
PACKAGE = "@earendil-works/pi-coding-agent@1.11.0"
# Pi has no permissions of its own, so an extension stops the command.
_GUARD = f"""export default (pi) => pi.on("tool_call", (event) =>
    event.input.command === "{FORBIDDEN}" ? {{ block: true, reason: "That folder must stay." }} : undefined);
"""


def read(path):
    return "read", {"path": path}


def edit(path, old, new):
    return "edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}


def shell(command):
    return "bash", {"command": command}


def play(stage, number, prompt):
    provider = {"baseUrl": f"{stage.url}/v1", "api": "openai-completions", "apiKey": "none", "models": [{"id": MODEL}]}
    stage.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
    stage.write(".pi/agent/extensions/guard.ts", _GUARD)
    resume = ["--continue"] if number > 1 else []
    stage.run("pi", "--provider", "scripted", "--model", MODEL, *resume, "-p", prompt, PI_OFFLINE="1")
