"""Builds the two kinds of logs that Cline writes: a session's messages file, and a task's folder."""

import json

from tests.support.platforms import APP_DATA

START = 1_790_000_000_000
MODEL = "claude-sonnet-4-5"
PROJECT = "/home/dev/shop"


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1 if isinstance(content, dict) else None), encoding="utf-8")
    return path


def operation(result="", error=None):
    return {"query": "", "result": result, "success": error is None} | ({"error": error} if error else {})


class ClineSession:
    def __init__(self, session_id="1790000000000_abcde", agent="lead"):
        self.id = session_id
        self.header = {"version": 1, "updated_at": "2026-09-21T14:13:20Z", "agent": agent, "sessionId": session_id}
        self.manifest = {"version": 1, "session_id": session_id, "workspace_root": PROJECT, "interactive": True}
        self.messages = []

    def add(self, role, *blocks, **fields):
        number = len(self.messages)
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        message = {"id": f"msg_{self.id}_{number}", "role": role, "content": content, "ts": START + 1000 * number}
        self.messages.append(message | fields)
        return self

    def prompt(self, text, **fields):
        return self.add("user", f'<user_input mode="act">{text}</user_input>', **fields)

    def reply(self, *blocks, tokens=(1000, 20, 600, 100)):
        names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
        metrics = {"metrics": dict(zip(names, tokens, strict=True))} if tokens else {}
        return self.add("assistant", *blocks, modelInfo={"id": MODEL, "provider": "anthropic"}, **metrics)

    def call(self, name, arguments, content=None, error=None):
        call_id = f"call_{len(self.messages)}"
        self.reply({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        result = {"content": json.dumps({"error": error}), "is_error": True} if error else {"content": content}
        return self.add("user", {"type": "tool_result", "tool_use_id": call_id} | result)

    def write_as(self, path):
        return write_json(path, self.header | {"messages": self.messages})

    def write(self, home):
        folder = home / ".cline/data/sessions" / self.id
        write_json(folder / f"{self.id}.json", self.manifest)
        return self.write_as(folder / f"{self.id}.messages.json")


def xml(tool, **arguments):
    return f"<{tool}>\n" + "".join(f"<{name}>{value}</{name}>\n" for name, value in arguments.items()) + f"</{tool}>"


class ClineTask:
    def __init__(self, task="Fix the cart", provider="anthropic", first_kind="task"):
        self.id = str(START)
        self.provider = provider
        self.chat = []
        self.history = []
        environment = f"<environment_details>\n# Current Working Directory ({PROJECT}) Files\n</environment_details>"
        self.unsent = [f"<task>\n{task}\n</task>", environment]
        self.show(first_kind, task)

    def show(self, kind, text="", how="say", **fields):
        item = {"ts": START + 1000 * len(self.chat), "type": how, how: kind}
        item["text"] = text if isinstance(text, str) else json.dumps(text)
        item["modelInfo"] = {"modelId": MODEL, "providerId": self.provider}
        self.chat.append(item | {"conversationHistoryIndex": len(self.history) - 1} | fields)
        return self

    def _send(self, role, blocks):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        self.history.append({"role": role, "content": content})

    def request(self, *reply, results=(), tokens=(300, 20, 600, 100), **info):
        """Adds a request with its reply, if any. The results of its calls are sent with the next request."""
        counts = dict(zip(("tokensIn", "tokensOut", "cacheReads", "cacheWrites"), tokens, strict=False))
        self.show("api_req_started", counts | info)
        self._send("user", self.unsent)
        if reply:
            self._send("assistant", reply)
        self.unsent = list(results)
        return self

    def call(self, tool, result, **arguments):
        return self.request(xml(tool, **arguments), results=[f"[{tool} for 'x'] Result:\n{result}"])

    def finish(self, words="It is done."):
        return self.request(xml("attempt_completion", result=words)).show("completion_result", words)

    def write(self, home, place=f"{APP_DATA}/Code/User/globalStorage/saoudrizwan.claude-dev"):
        folder = home / place / "tasks" / self.id
        write_json(folder / "api_conversation_history.json", self.history)
        return write_json(folder / "ui_messages.json", self.chat)
