"""Writes small logs in the format of GitHub Copilot CLI, with its database of requests."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

MODEL = "claude-sonnet-4.5"
_START = 1_790_000_000
_TABLE = """CREATE TABLE IF NOT EXISTS assistant_usage_events (id INTEGER PRIMARY KEY, session_id TEXT,
    parent_tool_call_id TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER, cache_read_tokens INTEGER,
    cache_write_tokens INTEGER, initiator TEXT, created_at TEXT)"""


def counts(prompt, output):
    """Returns a request's tokens. Half of its prompt was read from the cache, and a tenth was written to it."""
    return {
        "inputTokens": prompt,
        "outputTokens": output,
        "cacheReadTokens": prompt // 2,
        "cacheWriteTokens": prompt // 10,
    }


class CopilotLog:
    """Logs as version 1.0.78 does, or with a record of each request's tokens as 1.0.102 does."""

    def __init__(self, session_id="s1", *, has_usage_records=False):
        self.id = session_id
        self.has_usage_records = has_usage_records
        self.events = []
        self.rows = []
        self.sums = {}
        self.clock = 0
        context = {"cwd": "/work/shop", "branch": "main", "headCommit": "abc123"}
        self.add("session.start", sessionId=session_id, version=1, selectedModel="auto", context=context)

    @property
    def now(self):
        return datetime.fromtimestamp(_START + self.clock, UTC).isoformat()

    def add(self, event_type, agent=None, **data):
        self.clock += 1
        event = {"type": event_type, "data": data, "id": f"{self.id}-{self.clock}", "timestamp": self.now}
        self.events.append(event | {"parentId": None} | ({"agentId": agent} if agent else {}))
        return self

    def prompt(self, content, **data):
        return self.add("user.message", content=content, transformedContent=f"<clock/>{content}", **data)

    def reply(self, content="", calls=(), tokens=(1000, 10), model=MODEL, agent=None):
        used = counts(*tokens)
        self.add("assistant.turn_start", agent)
        if self.has_usage_records:
            self.add("session.usage_record", agent, usage=used | {"model": model, "duration": 500})
        self.rows.append((self.id, agent, model, *used.values(), None, self.now))
        total = self.sums.setdefault(model, {"requests": {"count": 0}, "usage": dict.fromkeys(used, 0)})
        total["requests"]["count"] += 1
        total["usage"] = {key: total["usage"][key] + used[key] for key in used}
        asked = [{"toolCallId": call_id, "name": name, "arguments": arguments} for call_id, name, arguments in calls]
        output = {} if self.has_usage_records else {"outputTokens": tokens[1]}
        return self.add(
            "assistant.message", agent, content=content, model=model, toolRequests=asked, apiCallId="api", **output
        )

    def call(self, name, arguments, output="", agent=None, **result):
        call_id = f"call-{self.clock}"
        self.reply(calls=[(call_id, name, arguments)], agent=agent)
        self.add("tool.execution_start", agent, toolCallId=call_id, toolName=name, arguments=arguments)
        result = result or {"success": True, "result": {"content": output}}
        return self.add("tool.execution_complete", agent, toolCallId=call_id, **result)

    def compact(self, tokens=(3000, 70)):
        used = counts(*tokens)
        self.add("session.compaction_complete", success=True, compactionTokensUsed=used | {"model": MODEL})
        self.rows.append((self.id, None, MODEL, *used.values(), "compaction", self.now))
        return self

    def shut_down(self):
        return self.add("session.shutdown", modelMetrics=json.loads(json.dumps(self.sums)))

    def resume(self):
        """Resumes the session. The sums carry on from the last shutdown, and so lose what a crash left unsummed."""
        shutdowns = [event["data"]["modelMetrics"] for event in self.events if event["type"] == "session.shutdown"]
        self.sums = json.loads(json.dumps(shutdowns[-1])) if shutdowns else {}
        return self.add("session.resume")

    def rewind(self):
        """Deletes the last turn, and restarts the sums."""
        last = max(index for index, event in enumerate(self.events) if event["type"] == "user.message")
        del self.events[last:]
        self.sums = {}
        return self.add("session.info", infoType="rewind", message="Rewound.")

    def fork(self, session_id):
        fork = CopilotLog(session_id, has_usage_records=self.has_usage_records)
        fork.clock = self.clock + 1
        fork.events[0]["timestamp"] = fork.now
        fork.events += self.events[1:]
        fork.sums = json.loads(json.dumps(self.sums))
        return fork.add("session.info", infoType="fork", message="Forked.").add("session.resume")

    def text(self):
        return "".join(json.dumps(event) + "\n" for event in self.events)

    def write(self, home, *, database=False, workspace=None):
        path = home / ".copilot" / "session-state" / self.id / "events.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")
        if workspace:
            path.with_name("workspace.yaml").write_text(workspace, encoding="utf-8")
        if database:
            self.write_rows(home)
        return path

    def write_rows(self, home):
        with closing(sqlite3.connect(home / ".copilot" / "session-store.db")) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(_TABLE)
            connection.execute("DELETE FROM assistant_usage_events WHERE session_id = ?", [self.id])
            connection.executemany(f"INSERT INTO assistant_usage_events VALUES (NULL{', ?' * 9})", self.rows)
