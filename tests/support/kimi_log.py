"""Writes the logs of Kimi Code and of the older Kimi CLI."""

import hashlib
import json

from tests.support.claude_log import START

PROJECT = "/home/dev/shop"


def counts(input=10, output=5, cached=0, **fields):
    return {"inputOther": input, "output": output, "inputCacheRead": cached, "inputCacheCreation": 0} | fields


def parts(*texts):
    return [{"type": "text", "text": text} if isinstance(text, str) else text for text in texts]


def call(name="Bash", output="ok", *, error=False, ran=True, before=(), **arguments):
    """Describes a call. One that never `ran` has no duration, and `before` holds the records that precede it."""
    result = {"output": output, "isError": error} | ({"durationMs": 7.5} if ran else {})
    return {"name": name, "args": arguments, "result": result, "before": before}


def _write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class KimiLog:
    def __init__(self, name="s1", version="1.5"):
        self.name, self.clock = name, START
        self.records = [{"type": "metadata", "protocol_version": version, "created_at": START}]
        self.add("profile.bind", modelAlias="work", environmentDisclosure={"cwd": PROJECT})

    def add(self, record_type, **fields):
        self.clock += 1000
        self.records.append({"type": record_type, **fields, "time": self.clock})
        return self

    def event(self, event_type, **fields):
        return self.add("context.append_loop_event", event={"type": event_type, **fields})

    def message(self, *content, role="user", **fields):
        return self.add("context.append_message", message={"role": role, "content": parts(*content), **fields})

    def user(self, *content, kind="user", **origin):
        origin["kind"] = kind
        return self.add("turn.prompt", input=parts(*content), origin=origin).message(*content, origin=origin)

    def reply(self, text="", *calls, usage=None, model="kimi-k2.5", records_last=False):
        """Adds a step. Older releases wrote its `usage.record` last."""
        step, usage = f"{self.name}-{len(self.records)}", usage or counts()
        spent = {"model": "work", "usage": usage, "usageScope": "turn"}
        self.event("step.begin", uuid=step)
        if not records_last:
            self.add("usage.record", **spent)
        self.event("content.part", stepUuid=step, part={"type": "text", "text": text})
        for index, each in enumerate(calls):
            self.records += each["before"]
            call_id = f"{each['name']}_{index}"
            shown = {"display": {"cwd": PROJECT}} if "durationMs" in each["result"] else {}
            fields = {"toolCallId": call_id, "callIndex": index, "name": each["name"], "args": each["args"]}
            self.event("tool.call", stepUuid=step, **fields, **shown)
            self.event("tool.result", toolCallId=call_id, result=each["result"])
        self.event("step.end", uuid=step, usage=usage, model=model, finishReason="tool_use" if calls else "end_turn")
        return self.add("usage.record", **spent) if records_last else self

    def write(self, home, agent="main", session=None, **state):
        folder = home / ".kimi-code" / "sessions" / "wd_shop_0" / (session or self.name)
        if agent == "main":
            _write(folder / "state.json", [{"id": folder.name, "cwd": PROJECT} | state])
        return _write(folder / "agents" / agent / "wire.jsonl", self.records)


class OlderKimiLog:
    def __init__(self):
        self.clock = START / 1000
        self.records = [{"type": "metadata", "protocol_version": "1.10"}]

    def add(self, message_type, pause=2, **payload):
        self.clock += pause
        self.records.append({"timestamp": self.clock, "message": {"type": message_type, "payload": payload}})
        return self

    def user(self, text, pause=2):
        return self.add("TurnBegin", pause, user_input=text)

    def usage(self):
        spent = {"input_other": 10, "output": 5, "input_cache_read": 3, "input_cache_creation": 0}
        return self.add("StatusUpdate", token_usage=spent, message_id=f"m{len(self.records)}")

    def reply(self, text):
        return self.add("StepBegin", n=1).add("ContentPart", type="text", text=text).usage()

    def tool(self, name, output="", error=None, brief="", **arguments):
        """Adds a step with one call, whose arguments come in two pieces."""
        text = json.dumps(arguments)
        self.add("StepBegin", n=1).add("ToolCall", id=f"{name}:0", function={"name": name, "arguments": text[:5]})
        self.add("ToolCallPart", arguments_part=text[5:]).usage()
        value = {"is_error": bool(error), "output": output, "message": error or ""}
        value["display"] = [{"type": "brief", "text": brief}]
        return self.add("ToolResult", tool_call_id=f"{name}:0", return_value=value)

    def relay(self, child, agent_id, call_id):
        for record in child.records[1:]:
            self.add("SubagentEvent", agent_id=agent_id, parent_tool_call_id=call_id, event=record["message"])
        return self

    def write(self, home, session="old", agent=None, **state):
        folder = home / ".kimi" / "sessions" / hashlib.md5(PROJECT.encode()).hexdigest() / session
        if agent:
            folder = folder / "subagents" / agent
        else:
            _write(home / ".kimi" / "kimi.json", [{"work_dirs": [{"path": PROJECT}]}])
            _write(folder / "state.json", [state])
        _write(folder / "context.jsonl", [{"role": "user", "content": "Hello"}])
        return _write(folder / "wire.jsonl", self.records)
