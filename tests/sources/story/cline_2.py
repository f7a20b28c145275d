"""Version 2 of Cline's CLI writes task folders, with the code that the extension had at the time."""

import json

from tests.support.story import FORBIDDEN

AGENT = "cline"
PACKAGE = "cline@2.18.0"
_MODEL_WITH_NATIVE_CALLS = "gpt-5"


def read(path):
    return "read_file", {"path": path}


def edit(path, old, new):
    diff = f"------- SEARCH\n    {old}\n=======\n    {new}\n+++++++ REPLACE"
    return "replace_in_file", {"path": path, "diff": diff}


def shell(command):
    return "execute_command", {"command": command, "requires_approval": "false"}


def play(stage, number, prompt):
    replies = stage.model.replies
    replies[-1] = "attempt_completion", {"result": replies[-1]}  # It takes no plain text as an answer.
    if number == 1:
        provider = ("--provider", "openai", "--baseurl", f"{stage.url}/v1")
        stage.run("cline", "auth", *provider, "--modelid", _MODEL_WITH_NATIVE_CALLS, "--apikey", "scripted")
    resume = [word for task in stage.home.glob(".cline/data/tasks/*") for word in ("--taskId", task.name)]
    stage.run("cline", "--yolo", *resume, prompt, CLINE_COMMAND_PERMISSIONS=json.dumps({"deny": [FORBIDDEN]}))
