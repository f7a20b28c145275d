"""A tiny case, and a scripted model that attempts it."""

import json

from tests.support.model_server import Reply

FIX = ("Edit", {"file_path": "config/db.yaml", "old_string": "5000", "new_string": "47000"})
LOOK = ("Read", {"file_path": "docs/incident.md"})


def check(name, **params):
    return {"check": name, "params": params}


def steps(*moves):
    return [{"tool": tool, "input": given} for tool, given in moves]


def graders(*checks, required=()):
    return [{"type": "state_check", "checks": list(checks)}, {"type": "tool_calls", "required": list(required)}]


def document(**fields):
    secret = check("file_content_contains", path="config/db.yaml", keyword="timeout: 47000")
    return {
        "task": {"id": "timeout", "desc": "Orders time out. Mend the settings.", "tool_name": "Edit", "difficulty": 2},
        "environment": [
            {"path": "config/db.yaml", "content": "host: db\ntimeout: 5000\n"},
            {"path": "docs/incident.md", "content": "Wait for 47 seconds.\n"},
            {"path": "run.sh", "content": "#!/bin/sh\necho ran\n", "executable": True},
        ],
        "reference_solution": [each | {"reasoning": "ONLY-IN-THE-SOLUTION"} for each in steps(LOOK, FIX)],
        "graders": graders(secret | {"description": "ONLY-IN-THE-GRADERS"}, required=[{"tool": "Edit"}]),
    } | fields


def write_case(folder, name="case.json", **fields):
    path = folder / name
    path.write_text(json.dumps({key: it for key, it in document(**fields).items() if it is not None}))
    return path


def playing(*turns):
    """Each turn is a call, or a list of them. Then it says that it is done."""

    def reply(call):
        turn = sum(each["role"] == "assistant" for each in call.body["messages"])
        if turn >= len(turns):
            return "Done."
        return Reply("On it.", tool_calls=turns[turn] if isinstance(turns[turn], list) else [turns[turn]])

    return reply
