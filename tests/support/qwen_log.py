"""Builds Qwen Code's chat recordings."""

import json

from tests.support.claude_log import START, iso


def call(call_id, tool="run_shell_command", **arguments):
    return {"functionCall": {"id": call_id, "name": tool, "args": arguments}}


def report(command, output, exit_code=0):
    fields = {"Command": command, "Directory": "(root)", "Output": output, "Error": "(none)", "Exit Code": exit_code}
    fields |= {"Signal": "(none)", "Process Group PGID": 12}
    return "\n".join(f"{name}: {value}" for name, value in fields.items())


class QwenLog:
    """Adds each record a second after the last, as a child of `leaf`. With `agent`, it is a sub-agent's file."""

    def __init__(self, session_id="s1", agent=None):
        self.session_id = session_id
        self.agent = agent
        self.at = START
        self.leaf = None
        self.records = []

    def add(self, record_type, **fields):
        self.at += 1000
        uuid = f"uuid-of-{self.agent or self.session_id}-{len(self.records)}"
        record = {"uuid": uuid, "parentUuid": self.leaf, "sessionId": self.session_id, "timestamp": iso(self.at)}
        record |= {"type": record_type, "cwd": "/shop", "gitBranch": "main"}
        self.records.append(record | ({"agentId": self.agent, "isSidechain": True} if self.agent else {}) | fields)
        self.leaf = uuid
        return self

    def system(self, subtype, **payload):
        return self.add("system", subtype=subtype, systemPayload=payload)

    def event(self, name, **fields):
        event = {"event.name": f"qwen-code.{name}", "model": "qwen3-coder-plus", "prompt_id": f"{self.session_id}#"}
        return self.system("ui_telemetry", uiEvent=event | fields)

    def response(self, prompt, **fields):
        counts = {"input_token_count": prompt, "output_token_count": 10, "total_token_count": prompt + 10}
        return self.event("api_response", duration_ms=400, **counts | fields)

    def user(self, *texts, **fields):
        return self.add("user", message={"role": "user", "parts": [{"text": text} for text in texts]}, **fields)

    def reply(self, text="", *calls, prompt=100, has_event=True, **counts):
        if has_event and prompt and not self.agent:
            self.response(prompt)
        usage = {"promptTokenCount": prompt, "candidatesTokenCount": 10, "totalTokenCount": prompt + 10} | counts
        message = {"role": "model", "parts": [{"text": text}] * bool(text) + list(calls)}
        return self.add("assistant", model="qwen3-coder-plus", message=message, usageMetadata=usage if prompt else None)

    def result(self, call_id, response=None, **result):
        part = {"functionResponse": {"id": call_id, "response": response or {"output": "ok"}}}
        return self.add("tool_result", message={"parts": [part]}, toolCallResult={"callId": call_id} | result)

    def fork(self, session_id):
        fork = QwenLog(session_id)
        copied = {"sessionId": session_id, "forkedFrom": {"sessionId": self.session_id}}
        fork.records, fork.leaf, fork.at = [record | copied for record in self.records], self.leaf, self.at
        return fork

    @property
    def text(self):
        return "".join(json.dumps(record) + "\n" for record in self.records)

    def write(self, project):
        name = f"subagents/{self.session_id}/agent-{self.agent}" if self.agent else f"chats/{self.session_id}"
        path = project / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.text)
        return path
