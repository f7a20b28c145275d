"""Writes Codex rollouts."""

import json

from tests.support.claude_log import START, iso


def counts(input=100, output=10, cached=0, **rest):
    found = {"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output}
    return found | {"total_tokens": input + output} | rest


def exited(code, output="out"):
    return f"Chunk ID: a1\nWall time: 0.5 seconds\nProcess exited with code {code}\nOutput:\n{output}"


def dated_id(at):
    """A version 7 UUID."""
    digits = f"{at:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"


class CodexLog:
    def __init__(self, thread="t1", start=START, *, paginated=False, turn_ids="named", ordinal=0, **header):
        self.thread, self.clock, self.paginated, self.turn_ids = thread, start, paginated, turn_ids
        self.records, self.first_ordinal, self.total = [], ordinal, counts(0, 0)
        self.add("session_meta", id=thread, timestamp=iso(start), cwd="/home/dev/shop", **header)

    @property
    def ordinal(self):
        return self.first_ordinal + len(self.records)

    def add(self, record_type, /, **payload):
        self.clock += 1000
        record = {"timestamp": iso(self.clock), "type": record_type, "payload": payload}
        self.records.append(record | ({"ordinal": self.ordinal} if self.paginated else {}))
        return self

    def event(self, type, **fields):
        return self.add("event_msg", type=type, **fields)

    def item(self, type, **fields):
        return self.add("response_item", type=type, **fields)

    def completed(self, type, **fields):
        return self.event("item_completed", item={"type": type} | fields)

    def message(self, role, text):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def user(self, text, model="gpt-5"):
        turn = {"named": f"{self.thread}-{self.clock}", "dated": dated_id(self.clock), None: None}[self.turn_ids]
        if turn:
            self.event("task_started", turn_id=turn)
        self.message("user", text)
        if self.paginated:
            self.completed("UserMessage", content=[{"type": "text", "text": text}])
        else:
            self.event("user_message", message=text)
        return self.add("turn_context", turn_id=turn, model=model)

    def reply(self, text):
        if self.paginated:
            self.completed("AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.event("agent_message", message=text)
        return self.message("assistant", text)

    def call(self, name, output=None, call_id=None, **arguments):
        call_id = call_id or f"call-{self.clock}"
        if "input" in arguments:
            self.item("custom_tool_call", name=name, call_id=call_id, input=arguments["input"])
        else:
            self.item("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments))
        return self if output is None else self.output(call_id, output)

    def output(self, call_id, output):
        return self.item("function_call_output", call_id=call_id, output=output)

    def count(self, total, last):
        return self.event("token_count", info={"total_token_usage": total, "last_token_usage": last})

    def spend(self, input=100, output=10, cached=0, *, response=None):
        self.last = counts(input, output, cached)
        self.total = {key: self.total[key] + value for key, value in self.last.items()}
        if response:
            self.add("token_usage_record", thread_id=self.thread, response_id=response, usage=self.last)
        return self.repeat()

    def repeat(self):
        return self.count(self.total, self.last)

    def turn(self, text, input=100):
        return self.user(text).call("exec_command", exited(0), cmd=text).reply(f"did {text}").spend(input, 0)

    def fork(self, thread, **header):
        """A fork in the copying style."""
        start = self.clock + 60_000
        child = CodexLog(thread or dated_id(start), start, turn_ids=self.turn_ids, forked_from_id=self.thread, **header)
        child.records += [record | {"timestamp": iso(child.clock)} for record in self.records]
        child.total, child.last = self.total, self.last
        return child

    def continuation(self, thread, ordinal=None, **header):
        """A fork in the reference style, or a revert."""
        ordinal = ordinal or self.ordinal
        base = {"thread_id": self.thread, "end_ordinal_exclusive": ordinal}
        child = CodexLog(thread, self.clock + 60_000, paginated=True, ordinal=ordinal, history_base=base, **header)
        child.total, child.last = self.total, self.last
        return child

    @property
    def text(self):
        return "".join(json.dumps(record) + "\n" for record in self.records)

    def write(self, home, folder="sessions/2026/02/02", suffix=".jsonl"):
        path = home / folder / f"rollout-2026-02-02T10-00-00-{self.thread}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        data = self.text.encode()
        if suffix.endswith(".zst"):
            import zstandard

            data = zstandard.compress(data)
        path.write_bytes(data)
        return path
