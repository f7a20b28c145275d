"""Writes Claude Code transcripts."""

import json
from datetime import UTC, datetime, timedelta

START = 1_770_000_000_000


def iso(milliseconds):
    """It does not use `fromtimestamp`, which Windows refuses after the year 3000."""
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def usage(input=10, output=5, read=0, write=0, **rest):
    counts = {"input_tokens": input, "output_tokens": output}
    return counts | {"cache_read_input_tokens": read, "cache_creation_input_tokens": write} | rest


class ClaudeLog:
    def __init__(self, session_id="s1", start=START, **common):
        self.session_id, self.clock, self.common = session_id, start, common
        self.records = []
        self.last_uuid = None

    def add(self, kind, **fields):
        self.clock += 1000
        uuid = f"{self.session_id}{self.common.get('agentId', '')}-{len(self.records)}"
        record = {"type": kind, "uuid": uuid, "parentUuid": self.last_uuid, "sessionId": self.session_id}
        self.records.append(record | {"timestamp": iso(self.clock), "cwd": "/home/dev/shop"} | self.common | fields)
        self.last_uuid = self.records[-1]["uuid"]
        return self

    def raw(self, **record):
        self.records.append(record)
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, content, id=None, model="claude-sonnet-4-5", tokens=None, **fields):
        id = id or f"msg-{self.session_id}{self.common.get('agentId', '')}-{len(self.records)}"
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {"id": id, "role": "assistant", "model": model, "content": blocks, "usage": tokens or usage()}
        return self.add("assistant", message=message, **{"requestId": f"req-{id}"} | fields)

    def result(self, call_id, output="ok", error=False, **fields):
        return self.user(
            [{"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": error}], **fields
        )

    def tool(self, name, output="ok", error=False, **arguments):
        call_id = f"call-{self.session_id}-{len(self.records)}"
        return self.reply([{"type": "tool_use", "id": call_id, "name": name, "input": arguments}]).result(
            call_id, output, error
        )

    def fork(self, session_id):
        child = ClaudeLog(session_id, self.clock + 60_000)
        child.records = [record | {"sessionId": session_id} for record in self.records]
        child.last_uuid = self.last_uuid
        return child

    @property
    def text(self):
        return "".join(json.dumps(record) + "\n" for record in self.records)

    def write(self, folder, name=None):
        path = folder / (name or f"{self.session_id}.jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text, encoding="utf-8")
        return path


def simple_log(session_id="s1", prompt="Fix the login test", start=START):
    log = ClaudeLog(session_id, start).user(prompt).tool("Read", file_path="/home/dev/shop/login.py")
    log.tool("Write", file_path="/home/dev/shop/login.py", content="def login():\n    return True\n")
    return log.tool("Bash", "3 passed", command="pytest -q").reply("The fix is done, and the tests pass.")
