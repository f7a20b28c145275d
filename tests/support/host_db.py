"""Builds small Code Agent databases, with only the columns that a test needs."""

import json
import sqlite3

from tests.support.claude_log import START

_TURNS = "telemetry_turns (id, session_id, start_time, end_time, total_input_tokens, total_output_tokens"
_CALLS = (
    "telemetry_tool_calls (turn_id, session_id, tool_call_id, name, arguments, result_summary, success, error, "
    "duration_ms, timestamp)"
)
_SESSIONS = (
    "sessions (id PRIMARY KEY, title, model_provider, model_name, working_directory, created_at, updated_at, status"
)
_MESSAGES = "messages (id PRIMARY KEY, session_id, role, content, timestamp"
_EVENTS = "session_events (id INTEGER PRIMARY KEY, session_id, event_type, event_data, timestamp)"
_EVALUATIONS = "evaluations (id PRIMARY KEY, session_id, timestamp, score, grade, data)"
LAYOUTS = {
    "documented": [
        f"{_MESSAGES})",
        "tool_uses (id, session_id, name, args, result, success, duration, timestamp)",
        f"{_TURNS})",
        _EVENTS,
        _EVALUATIONS,
    ],
    "february": [
        f"{_SESSIONS})",
        f"{_MESSAGES}, tool_calls, tool_results)",
        f"{_TURNS})",
        _CALLS,
        _EVENTS,
        _EVALUATIONS,
    ],
    "latest": [
        f"{_SESSIONS}, is_deleted, session_type, parent_session_id)",
        f"{_MESSAGES}, tool_calls, tool_results, visibility, is_meta, thinking, compaction)",
        f"{_TURNS}, agent_id, parent_turn_id)",
        "usage_ledger (id INTEGER PRIMARY KEY, session_id, model, provider, input_tokens, output_tokens, "
        "cache_read_tokens, recorded_at)",
        _CALLS,
        _EVENTS,
    ],
}


class HostDb:
    def __init__(self, path, layout="february", wal=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.layout, self.clock, self.current = path, layout, START, None
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute(f"PRAGMA journal_mode = {'WAL' if wal else 'DELETE'}")
        for table in LAYOUTS[layout]:
            self.db.execute(f"CREATE TABLE {table}")

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)
        return self

    def add(self, table, **row):
        return self.insert(table, session_id=self.current, **row)

    def session(self, session_id, **columns):
        self.current = session_id
        self.clock += 3_600_000
        if self.layout != "documented":
            usual = {"title": f"Title of {session_id}", "model_provider": "moonshot", "model_name": "kimi-k2.5"}
            usual |= {"working_directory": "/home/dev/shop", "created_at": self.clock, "updated_at": self.clock}
            self.insert("sessions", id=session_id, **usual | columns)
        return self

    def message(self, role, content="", **columns):
        self.clock += 1000
        return self.add(
            "messages", **{"id": f"m{self.clock}"} | columns, role=role, content=content, timestamp=self.clock
        )

    def tool(self, name, output="ok", success=True, **arguments):
        call_id = f"call{self.clock}"
        if self.layout == "documented":
            self.message("assistant")
            row = {"id": call_id, "name": name, "args": arguments, "result": output, "success": success}
            return self.add("tool_uses", **row, duration=10, timestamp=self.clock + 5)
        self.message("assistant", tool_calls=[{"id": call_id, "name": name, "arguments": arguments}])
        result = {"toolCallId": call_id, "success": success, "output" if success else "error": output, "duration": 10}
        return self.message("tool", tool_results=[result])

    def turn(self, input=1000, output=100, **columns):
        times = {"id": f"t{self.clock}", "start_time": self.clock - 500, "end_time": self.clock + 10}
        return self.add("telemetry_turns", total_input_tokens=input, total_output_tokens=output, **times | columns)

    def chat(self, session_id, **columns):
        self.session(session_id, **columns).message("user", "Run the tests").tool("bash", "2 passed", command="pytest")
        return self.turn().message("assistant", "They pass, so this is done.").turn()

    def dump(self, without=""):
        return [line for line in self.db.iterdump() if not (without and without in line)]
