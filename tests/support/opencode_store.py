"""Writes the same sessions in any of OpenCode's three generations of storage."""

import json
import sqlite3

GENERATIONS = ("tree", "1.x", "2.x")
START = 1_790_000_000_000
TOKENS = {"input": 100, "output": 10, "reasoning": 0, "cache": {"read": 50, "write": 5}}
_SESSION = "(id PRIMARY KEY, parent_id, directory, title, version, revert, time_created, time_updated, time_archived)"
_TABLES = {
    "1.x": {
        "session": _SESSION,
        "message": "(id PRIMARY KEY, session_id, time_created, time_updated, data)",
        "part": "(id PRIMARY KEY, message_id, session_id, time_created, time_updated, data)",
    },
    "2.x": {
        "session_v2": _SESSION,
        "session_part": "(message_id, session_id, ordinal, type, call_id, time_created, time_updated, data)",
    },
}
_SESSION_MESSAGE = "(id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data)"


def said(text, **more):
    return {"type": "text", "text": text, **more}


class OpenCodeStore:
    def __init__(self, folder, generation, name="opencode.db"):
        self.generation, self.storage, self.path = generation, folder / "storage", folder / name
        self.clock, self.count, self.id, self.last = START, 0, None, None
        folder.mkdir(parents=True, exist_ok=True)
        if generation != "tree":
            self.db = sqlite3.connect(self.path, isolation_level=None)
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.execute("PRAGMA synchronous = OFF")
            for table, columns in (_TABLES[generation] | {"session_message": _SESSION_MESSAGE}).items():
                self.db.execute(f"CREATE TABLE IF NOT EXISTS {table} {columns}")

    def insert(self, table, *row):
        cells = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in row]
        self.db.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", cells)

    def write(self, name, data):
        path = self.storage / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data))

    def session(self, id, title="A title", parent=None, archived=None, revert=None, version="1.19.6", created=None):
        self.id, at = id, created or self.clock
        if self.generation == "tree":
            data = {"id": id, "directory": "/shop", "title": title, "parentID": parent, "version": version}
            times = {"created": at, "updated": at, "archived": archived}
            self.write(f"session/global/{id}", data | {"revert": revert, "time": times})
        else:
            table = "session" if self.generation == "1.x" else "session_v2"
            self.insert(table, id, parent, "/shop", title, version, revert, at, at, archived)
        return self

    def message(self, role, *parts, id=None, **data):
        self.clock, self.count = self.clock + 1000, self.count + 1
        self.last = id = id or f"msg_{self.count:04}"
        at, data = self.clock, {"time": {"created": self.clock}} | data
        if self.generation == "2.x":
            self.insert("session_message", id, self.id, role, self.count, at, at, {"content": parts} | data)
        elif self.generation == "1.x":
            self.insert("message", id, self.id, at, at, {"role": role} | data)
            for n, part in enumerate(parts):
                self.insert("part", f"prt_{id}_{n}", id, self.id, at, at, part)
        else:
            self.write(f"message/{self.id}/{id}", {"id": id, "role": role} | data)
            for n, part in enumerate(parts):
                self.write(f"part/{id}/prt_{id}_{n}", {"id": f"prt_{id}_{n}"} | part)
        return self

    def user(self, text, **data):
        if self.generation == "2.x":
            return self.message("user", text=text, **data)
        return self.message("user", said(text), **data)

    def reply(self, *parts, tokens=TOKENS, **data):
        if self.generation == "2.x":
            return self.message("assistant", *parts, tokens=tokens, model={"id": "m1", "providerID": "p"}, **data)
        finish = {"type": "step-finish", "tokens": tokens}
        return self.message("assistant", *parts, finish, tokens=tokens, modelID="m1", providerID="p", **data)

    def tool(self, name="bash", status="completed", output="", error=None, metadata=None, **arguments):
        """A part to pass to `reply`."""
        state = {"status": status, "input": arguments, "metadata": metadata or {}}
        if self.generation != "2.x":
            state |= {"output": output, "error": error, "time": {"start": self.clock, "end": self.clock + 7}}
            return {"type": "tool", "tool": name, "callID": f"call_{self.count}", "state": state}
        state |= {"content": [said(output)], "error": error and {"type": "tool.execution", "message": error}}
        times = {"created": self.clock - 5, "ran": self.clock, "completed": self.clock + 7}
        name = "shell" if name == "bash" else name
        return {"type": "tool", "name": name, "id": f"call_{self.count}", "state": state, "time": times}

    def export(self, path, **info):
        """Writes the current session as `opencode export` does, from a database of either generation."""

        def rows(query, key=self.id):
            return self.db.execute(query, [key]).fetchall()

        table = "session" if self.generation == "1.x" else "session_v2"
        ((parent, folder, title, version, at),) = rows(
            f"SELECT parent_id, directory, title, version, time_created FROM {table} WHERE id = ?"
        )
        header = {"id": self.id, "parentID": parent, "title": title, "time": {"created": at, "updated": at}}
        if self.generation == "2.x":
            header["location"] = {"directory": folder}
            found = rows("SELECT id, type, data FROM session_message WHERE session_id = ?")
            messages = [{"id": id, "type": kind} | json.loads(data) for id, kind, data in found]
        else:
            header |= {"directory": folder, "version": version}
            messages = [
                {
                    "info": {"id": id, "sessionID": self.id} | json.loads(data),
                    "parts": [json.loads(part) for (part,) in rows("SELECT data FROM part WHERE message_id = ?", id)],
                }
                for id, data in rows("SELECT id, data FROM message WHERE session_id = ?")
            ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"info": header | info, "messages": messages}, indent=2))
        return path

    def chat(self, id, **header):
        self.session(id, **header).user("Fix the cart")
        return self.reply(self.tool(command="pytest", output="ok", metadata={"exit": 0})).reply(said("Done."))
