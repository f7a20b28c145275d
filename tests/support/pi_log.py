"""Builds Pi's session files."""

import json

from tests.support.claude_log import START, iso


def usage(input=100, output=10, cache_read=0, **more):
    return {"input": input, "output": output, "cacheRead": cache_read, "cacheWrite": 0} | more


def call(call_id, name="bash", **arguments):
    return {"type": "toolCall", "id": call_id, "name": name, "arguments": arguments}


class PiLog:
    """Adds each entry a second after the last, as a child of `leaf`."""

    def __init__(self, session_id="s1", at=START, **header):
        self.at = at
        self.leaf = None
        self.header = {"type": "session", "version": 3, "id": session_id, "timestamp": iso(at), "cwd": "/shop"} | header
        self.entries = []

    def add(self, entry_type, **fields):
        self.at += 1000
        entry_id = f"{self.header['id']}-{len(self.entries)}"
        entry = {"type": entry_type, "id": entry_id, "parentId": self.leaf, "timestamp": iso(self.at)}
        self.entries.append(entry | fields)
        self.leaf = entry_id
        return self

    def message(self, role, content=None, **fields):
        return self.add("message", message={"role": role, "content": content, "timestamp": self.at + 500} | fields)

    def user(self, text):
        return self.message("user", [{"type": "text", "text": text}])

    def reply(self, text="", *calls, **fields):
        content = [{"type": "text", "text": text}] * bool(text) + list(calls)
        usual = {"provider": "openai", "model": "gpt-4.1", "usage": usage(), "stopReason": "stop"}
        return self.message("assistant", content, **usual | fields)

    def result(self, call_id, text="ok", **fields):
        return self.message("toolResult", [{"type": "text", "text": text}], toolCallId=call_id, **fields)

    def fork(self, session_id, parent_path):
        fork = PiLog(session_id, self.at + 500, parentSession=str(parent_path))
        fork.entries, fork.leaf = list(self.entries), self.leaf
        return fork

    @property
    def text(self):
        return "".join(json.dumps(entry) + "\n" for entry in (self.header, *self.entries))

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"2026-01-01T00-00-00-000Z_{self.header['id']}.jsonl"
        path.write_text(self.text)
        return path
