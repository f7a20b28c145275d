"""Writes Cursor's two kinds of log: a transcript, and a chat in the editor's database."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from codeagent_eval.sources.registry import READERS

CHAT = "11111111-2222-4333-8444-555555555555"
PROJECT = "/home/dev/my-shop"
START = 1_780_000_000_000
TOKEN = "a-sign-in-token-that-is-never-read"


class Transcript:
    def __init__(self, chat=CHAT, parent=None):
        self.chat = chat
        self.parent = parent
        self.records = []

    def add(self, **record):
        self.records.append(record)
        return self

    def user(self, text):
        return self.add(role="user", message={"content": [{"type": "text", "text": text}]})

    def prompt(self, text, before=""):
        return self.user(f"{before}<user_query>\n{text}\n</user_query>")

    def reply(self, text):
        return self.add(role="assistant", message={"content": [{"type": "text", "text": f"{text}\n\n[REDACTED]"}]})

    def call(self, name, arguments):
        content = [{"type": "text", "text": "[REDACTED]"}, {"type": "tool_use", "name": name, "input": arguments}]
        return self.add(role="assistant", message={"content": content})

    def shell(self, command):
        return self.call("Shell", {"command": command})

    def edit(self, name, old, new):
        return self.call("StrReplace", {"path": f"{PROJECT}/{name}", "old_string": old, "new_string": new})

    def end(self, status="success", **fields):
        return self.add(type="turn_ended", status=status, **fields)

    def write(self, home, project_folder="home-dev-my-shop"):
        root = home / ".cursor" / "projects" / project_folder / "agent-transcripts"
        folder = root / self.parent / "subagents" if self.parent else root / self.chat
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.chat}.jsonl"
        path.write_text("".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in self.records))
        os.utime(path, (START / 1000 + 600,) * 2)
        return path


class Chat:
    def __init__(self, chat=CHAT, **fields):
        self.chat = chat
        self.bubbles = []
        self.shown = []
        self.contents = {}
        self.fields = {
            "_v": 16,
            "createdAt": START,
            "status": "completed",
            "modelConfig": {"modelName": "gpt-5"},
            "workspaceIdentifier": {"uri": {"scheme": "file", "fsPath": PROJECT, "path": PROJECT}},
        } | fields

    def add(self, kind=2, **fields):
        number = len(self.bubbles)
        at = datetime.fromtimestamp(START / 1000 + number, UTC).isoformat()
        bubble = {"_v": 3, "type": kind, "bubbleId": f"{self.chat[:4]}-{number}", "createdAt": at, "text": ""}
        self.bubbles.append(bubble | {"tokenCount": {"inputTokens": 0, "outputTokens": 0}} | fields)
        self.shown.append(bubble["bubbleId"])
        return self

    def prompt(self, text, **fields):
        return self.add(1, text=text, **fields)

    def reply(self, text, tokens=(0, 0), **fields):
        return self.add(text=text, tokenCount={"inputTokens": tokens[0], "outputTokens": tokens[1]}, **fields)

    def call(self, name, params, result=None, **fields):
        tool = {"name": name, "toolCallId": f"call-{self.chat[:4]}-{len(self.bubbles)}", "status": "completed"}
        tool |= {"rawArgs": "", "params": json.dumps(params), "result": result and json.dumps(result)}
        return self.add(capabilityType=15, toolFormerData=tool | fields)

    def shell(self, command, output="", code=0):
        result = {"output": output, "rejected": False} | ({"exitCode": code} if code else {})
        shown = {"status": "error" if code else "success"}
        return self.call("run_terminal_command_v2", {"command": command}, result, additionalData=shown)

    def edit(self, name, before, after):
        result = {"beforeContentId": self._content(before), "afterContentId": self._content(after)}
        return self.call("edit_file_v2", {"relativeWorkspacePath": f"{PROJECT}/{name}"}, result)

    def rewind(self, kept):
        del self.shown[kept:]
        return self

    def _content(self, text):
        key = f"composer.content.{hashlib.sha256(text.encode()).hexdigest()}"
        self.contents[key] = text
        return key

    def write(self):
        headers = [{"bubbleId": bubble} for bubble in self.shown]
        rows = {f"bubbleId:{self.chat}:{bubble['bubbleId']}": json.dumps(bubble) for bubble in self.bubbles}
        rows[f"composerData:{self.chat}"] = json.dumps({"fullConversationHeadersOnly": headers} | self.fields)
        for row in (self.contents | rows).items():
            execute("INSERT INTO cursorDiskKV VALUES (?, ?)", *row)
        return database_path()


def database_path():
    return READERS["cursor"].locations()[1]


def execute(statement, *parameters):
    """Changes the database in its usual place, which is made first if need be."""
    path = database_path()
    is_new = not path.exists()
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        if is_new:
            for table in ("ItemTable", "cursorDiskKV"):
                connection.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
            connection.execute("INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', ?)", (TOKEN,))
        connection.execute(statement, parameters)
