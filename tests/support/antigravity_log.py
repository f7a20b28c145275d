"""Writes small Antigravity CLI conversations: the two transcripts, and the database with its protobuf rows."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

START = 1_780_000_000
PROJECT = "/home/dev/shop"
MODEL_NUMBER = 1016
_CUT_AT = 200
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS steps (idx PRIMARY KEY, step_type, status, metadata, error_details, step_payload);
    CREATE TABLE IF NOT EXISTS gen_metadata (idx PRIMARY KEY, data);
    CREATE TABLE IF NOT EXISTS executor_metadata (idx PRIMARY KEY, data);
    CREATE TABLE IF NOT EXISTS trajectory_metadata_blob (id PRIMARY KEY, data);
"""


def protobuf(fields):
    """Encodes a message, given its numbers, texts and nested messages by field number."""
    encoded = b""
    for number, value in fields.items():
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = protobuf(value) if isinstance(value, dict) else value.encode()
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


class AntigravityLog:
    def __init__(self, home, conversation_id="11111111-2222-4333-8444-555555555555"):
        self.id = conversation_id
        self.root = home / ".gemini" / "antigravity-cli"
        self.path = self.root / "brain" / self.id / ".system_generated" / "logs" / "transcript.jsonl"
        self.database = self.root / "conversations" / f"{self.id}.db"
        self.records = []
        self.rows = []
        self.interrupts = []
        self.metadata = {1: {1: f"file://{PROJECT}", 4: "main"}}
        self.index = 0
        self.now = START

    def step(self, step_type, source="MODEL", status="DONE", **fields):
        self.now += 1
        created_at = datetime.fromtimestamp(self.now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        envelope = {"step_index": self.index, "source": source, "type": step_type, "status": status}
        self.records.append(envelope | {"created_at": created_at} | fields)
        self.index += 1
        return self

    def prompt(self, text, model=None):
        content = f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nIt is noon.\n</ADDITIONAL_METADATA>"
        if model:
            change = f"The user changed setting `Model Selection` from None to {model}. Say nothing of it."
            content += f"\n<USER_SETTINGS_CHANGE>\n{change}\n</USER_SETTINGS_CHANGE>"
        return self.step("USER_INPUT", "USER_EXPLICIT", content=content)

    def reply(self, text="", *calls, logged=None, stored=None):
        """`logged` and `stored` are the input, output and cached tokens in the transcript and in the database."""
        fields = dict(zip(("input_tokens", "output_tokens", "cache_read_tokens"), logged or (), strict=False))
        tool_calls = [{"name": name, "args": args | {"toolSummary": "A label"}} for name, args in calls]
        self.step("PLANNER_RESPONSE", content=text, tool_calls=tool_calls, **fields)
        return self.spent(*stored) if stored else self

    def spent(self, input_tokens, output, cached, model=MODEL_NUMBER):
        """Stores the tokens of the last step."""
        usage = {1: model, 2: input_tokens, 3: output, 5: cached}
        metadata = {1: {1: self.now, 2: 250_000_000}, 7: {1: self.now + 1}, 9: usage, 20: {4: self.id}}
        self.rows.append((self.index - 1, 15, 3, protobuf(metadata), None, None))
        return self

    def result(self, text, step_type="GENERIC", **fields):
        return self.step(step_type, content=f"Created At: 2026-05-28T20:26:40Z\n{text}", **fields)

    def message(self, sender, text):
        body = f"[Message] timestamp=2026-05-28T20:26:40Z sender={sender} priority=HIGH content={text}"
        content = f"This is a <SYSTEM_MESSAGE>.\n\n<SYSTEM_MESSAGE>\n{body}\n</SYSTEM_MESSAGE>"
        return self.step("SYSTEM_MESSAGE", "SYSTEM", content=content)

    def only_stored(self, step_type, status, metadata=(), payload=()):
        """Adds a step that the transcript leaves out."""
        self.now += 1
        metadata = protobuf({1: {1: self.now}} | dict(metadata))
        self.rows.append((self.index, step_type, status, metadata, None, protobuf(dict(payload))))
        self.index += 1
        return self

    def write(self, *, full=True):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(f"{json.dumps(_compact(record))}\n" for record in self.records))
        if full:
            lines = "".join(f"{json.dumps(record)}\n" for record in self.records)
            self.path.with_name("transcript_full.jsonl").write_text(lines)
        if self.rows:
            self._write_database()
        return self.path

    def _write_database(self):
        self.database.parent.mkdir(exist_ok=True)
        request = protobuf({1: {3: MODEL_NUMBER, 19: "gemini-pro-default", 21: "Gemini 3.1 Pro (High)"}})
        endings = [(index, protobuf({1: 2, 3: index})) for index in self.interrupts]
        with closing(sqlite3.connect(self.database)) as connection, connection:
            connection.executescript(_SCHEMA)
            connection.executemany("REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?)", self.rows)
            connection.executemany("REPLACE INTO executor_metadata VALUES (?, ?)", endings)
            connection.execute("REPLACE INTO gen_metadata VALUES (0, ?)", (request,))
            connection.execute("REPLACE INTO trajectory_metadata_blob VALUES ('main', ?)", (protobuf(self.metadata),))


def _compact(record):
    """Returns the record as `transcript.jsonl` has it, with each argument as JSON that may be cut."""
    if not record.get("tool_calls"):
        return record
    calls = [
        call | {"args": {name: _cut(json.dumps(value)) for name, value in call["args"].items()}}
        for call in record["tool_calls"]
    ]
    is_cut = "<truncated" in json.dumps(calls)
    return record | {"tool_calls": calls} | ({"truncated_fields": ["tool_calls"]} if is_cut else {})


def _cut(text):
    return text if len(text) <= _CUT_AT else f"{text[:_CUT_AT]}\n<truncated {len(text) - _CUT_AT} bytes>"
