"""Builds ATIF trajectories, and reads them back."""

import json

from codeagent_eval.sources.atif.reader import AtifReader


def user(message="Fix the bug", **fields):
    return {"source": "user", "message": message, **fields}


def agent(message="Done", *, calls=(), results=(), tokens=None, **fields):
    step = {"source": "agent", "message": message, **fields}
    if calls:
        step["tool_calls"] = list(calls)
    if results:
        step["observation"] = {"results": list(results)}
    if tokens:
        step["metrics"] = dict(zip(("prompt_tokens", "completion_tokens", "cached_tokens"), tokens, strict=False))
    return step


def call(name="bash", call_id="c1", **arguments):
    return {"tool_call_id": call_id, "function_name": name, "arguments": arguments}


def result(content="", call_id="c1", **fields):
    return {"source_call_id": call_id, "content": content, **fields}


def delegation(tokens=None, **reference):
    return agent(calls=[call("Task")], results=[result(subagent_trajectory_ref=[reference])], tokens=tokens)


def trajectory(*steps, totals=None, **fields):
    document = {
        "schema_version": "ATIF-v1.7",
        "session_id": "run",
        "agent": {"name": "harness", "version": "1", "model_name": "gpt-4o"},
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
    }
    if totals:
        names = ("total_prompt_tokens", "total_completion_tokens", "total_cached_tokens")
        document["final_metrics"] = dict(zip(names, totals, strict=False))
    return document | fields


def write(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def read(path):
    reader = AtifReader()
    (reading,) = reader.read(reader.entries([path], {}), detail=True)
    return reading.session
