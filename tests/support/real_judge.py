"""A released Claude Code or Codex as the judge, with a scripted model, in a network namespace that has only loopback.

Each program is reached through a small script on the PATH. It points the program at the scripted model, and can drop
one of our guards, as a version that ignores it would.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.agent_programs import full_name, program_of
from codeagent_eval.llm.installed import agents, claude, codex
from codeagent_eval.llm.messages import Endpoint, ModelError, Prompt
from tests.support import real_agent
from tests.support.stand_in_agent import filled

PACKAGES = real_agent.PROGRAMS.parent
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
_CLAUDE = '#!/bin/sh\nexec "{program}" "$@"\n'
_CODEX = """\
#!/bin/sh
if [ "$1" = exec ]; then shift; exec "{program}" exec -c 'openai_base_url="{url}/v1"' "$@"; fi
exec "{program}" "$@"
"""


class Judged(NamedTuple):
    outcome: dict
    """It has a reply's `text` and `tokens`, a `fault` and its `error`, or a command's `status`, `out` and `err`."""
    requests: list[dict]
    other_hosts: list[str]

    @property
    def sent(self):
        return json.dumps(self.requests, ensure_ascii=False)


def program_path(command):
    patterns = {
        "claude": "@anthropic-ai/claude-code-linux-*/claude",
        "codex": "@openai/codex-linux-*/vendor/*/bin/codex",
    }
    return min(PACKAGES.glob(patterns[command]), default=None)


def missing():
    if reason := real_agent.missing():
        return reason
    return (
        ""
        if program_path("claude")
        else "Claude Code is not installed. Run: python3 packaging/dev.py test -m real_agent"
    )


def offline(**job):
    """Runs one job, which has either the `command` of the app, or a `model` and the `text` to ask it.

    `replies` are the model's first replies. `drop` and `add` change the programs' flags, settings and variables, and
    `raw` leaves the text as it is.
    """
    ran = subprocess.run(
        [*real_agent.APART, sys.executable, "-m", __name__],
        input=json.dumps(job),
        cwd=real_agent.ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    return Judged(**json.loads(ran.stdout))


class _Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.server.other_hosts.append(self.path)
        self._answer(403, b"")

    def do_GET(self):
        self._answer(426 if self.headers["Upgrade"] else 404, b"")  # Codex then gives up WebSockets at once.

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"] or self.headers["x-api-key"]})
        reply = self.server.replies.pop(0) if self.server.replies else {}
        if "status" in reply:
            self.server.replies.insert(0, reply)
            self._answer(reply["status"], json.dumps({"error": reply["error"]}).encode(), reply.get("headers", {}))
            return
        events = _messages_events(request, reply) if "/messages" in self.path else _responses_events(request, reply)
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._answer(200, body.encode(), {"Content-Type": "text/event-stream"})

    def _answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body), "Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _messages_events(request, reply):
    schema = next(tool["input_schema"] for tool in request["tools"] if tool["name"] == "StructuredOutput")
    call = reply or {"name": "StructuredOutput", "input": filled(schema)}
    turn = len(request["messages"])
    usage = {"input_tokens": 700, "cache_read_input_tokens": 300, "output_tokens": 1}
    message = {"id": f"m{turn}", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    block = {"type": "tool_use", "id": f"t{turn}", "name": call["name"], "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 70}},
        {"type": "message_stop"},
    ]


def _responses_events(request, reply):
    text = json.dumps(filled(request["text"]["format"]["schema"]))
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    item = reply | {"call_id": f"call_{len(request['input'])}"} if reply else message
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 300}, "output_tokens": 70}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage | {"total_tokens": 1070}}},
    ]


def _put_programs_on_the_path(url):
    folder = Path.home() / "programs"
    folder.mkdir(exist_ok=True)
    for command, script in (("claude", _CLAUDE), ("codex", _CODEX)):
        (folder / command).write_text(script.format(program=program_path(command), url=url))
        (folder / command).chmod(0o755)
    # As their proxy, the scripted model learns of any other host that they would call.
    os.environ.update(PATH=f"{folder}:/usr/bin:/bin", ANTHROPIC_BASE_URL=url, HTTPS_PROXY=url, NO_PROXY="127.0.0.1")


def _weaken(drop, add, is_raw):
    def kept(parts):
        return tuple(part for part in parts if not any(part.startswith(start) if start else not part for start in drop))

    claude.SAFETY_FLAGS = (*kept(claude.SAFETY_FLAGS), *add)
    claude.VARIABLES = {name: claude.VARIABLES[name] for name in kept(claude.VARIABLES)}
    claude.PINNED_VARIABLES = kept(claude.PINNED_VARIABLES)
    codex.SAFETY_FLAGS = (*kept(codex.SAFETY_FLAGS), *add)
    codex.UNSAFE_FEATURES = kept(codex.UNSAFE_FEATURES)
    codex.SETTINGS = kept(codex.SETTINGS)
    if is_raw:
        agents.neutralised = lambda prompt, _: prompt
    if "watch" in drop:
        claude._refuse_if_equipped = lambda _: None
        codex._TOOL_ITEMS = ()


def _ask(model, text):
    prompt = Prompt(
        messages=[{"role": "system", "content": "Judge this."}, {"role": "user", "content": text}],
        max_tokens=100,
        response_format={"type": "json_schema", "json_schema": {"schema": SCHEMA}},
    )
    endpoint = Endpoint(model=full_name(model), timeout_seconds=60)
    try:
        completion = agents.InstalledAgents().complete(program_of(model), endpoint, prompt, CancelToken())
    except ModelError as error:
        return {"fault": error.fault.name, "error": str(error)}
    tokens = completion.tokens
    return {"text": completion.text, "tokens": [tokens.input, tokens.cache_read, tokens.output]}


def _inside_the_namespace():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"No agent is started where it could reach a network: {interfaces}")
    job = json.load(sys.stdin)
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Model)
    server.replies, server.requests, server.other_hosts = job.get("replies", []), [], []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    _put_programs_on_the_path(f"http://127.0.0.1:{server.server_port}")
    if "command" in job:
        command = [sys.executable, "-m", "codeagent_eval", *job["command"]]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        outcome = {"status": ran.returncode, "out": ran.stdout, "err": ran.stderr}
    else:
        _weaken(job.get("drop", ()), job.get("add", ()), job.get("raw", False))
        outcome = _ask(job["model"], job.get("text", "Hello."))
    json.dump(Judged(outcome, server.requests, server.other_hosts)._asdict(), sys.stdout)


if __name__ == "__main__":
    _inside_the_namespace()
