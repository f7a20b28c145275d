"""Writes Gemini CLI sessions, as journals or as single objects."""

import hashlib
import json

from tests.support.claude_log import START, iso

PROJECT = "/home/dev/shop"
CONTEXT = f"<session_context>\n- **Workspace Directories:**\n  - {PROJECT}\n</session_context>"


def tokens(input=10, output=5, cached=0, thoughts=0, tool=0):
    counts = {"input": input, "output": output, "cached": cached, "thoughts": thoughts, "tool": tool}
    return counts | {"total": input + output + thoughts + tool}


def response(call_id, **fields):
    return [{"functionResponse": {"id": call_id, "name": "tool", "response": fields}}]


def call(call_id, name="run_shell_command", status="success", output="Output: ok", error=None, **fields):
    result = response(call_id, error=error) if error else response(call_id, output=output)
    return {"id": call_id, "name": name, "args": {"command": call_id}, "status": status, "result": result} | fields


class GeminiLog:
    def __init__(self, session_id="s1", **header):
        self.session_id, self.clock, self.records = session_id, START, []
        digest = hashlib.sha256(PROJECT.encode()).hexdigest()
        times = {"startTime": iso(START), "lastUpdated": iso(START)}
        self.header = {"sessionId": session_id, "projectHash": digest} | times | header

    def add(self, kind, content, id=None, **fields):
        self.clock += 1000
        message = {"id": id or f"m{len(self.records)}", "timestamp": iso(self.clock), "type": kind, "content": content}
        self.records.append(message | fields)
        return self

    def user(self, content, **fields):
        return self.add("user", [{"text": content}] if isinstance(content, str) else content, **fields)

    def reply(self, content="", *calls, **fields):
        usual = {"model": "gemini-2.5-pro", "tokens": tokens()} | ({"toolCalls": list(calls)} if calls else {})
        return self.add("gemini", content, **usual | fields)

    def operation(self, name, value):
        self.records.append({f"${name}": value})
        return self

    @property
    def journal(self):
        return "".join(json.dumps(record) + "\n" for record in (self.header, *self.records))

    @property
    def document(self):
        return json.dumps(self.header | {"messages": self.records}, indent=2)

    def write(self, folder, name=None, suffix=".jsonl"):
        path = folder / (name or f"session-2026-02-02T02-40-{self.session_id[:8]}{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.document if path.suffix == ".json" else self.journal, encoding="utf-8")
        return path


def simple_log(session_id="s1", prompt="Fix the login test", **header):
    return GeminiLog(session_id, **header).user(CONTEXT).user(prompt).reply("", call("pytest")).reply("Done.")
