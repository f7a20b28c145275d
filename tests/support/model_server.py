"""A scripted model on loopback, speaking the OpenAI and the Anthropic protocol to the real litellm."""

import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROLES = {
    "task analyst": "task_analyst",
    "code reviewer": "code_reviewer",
    "security auditor": "security_auditor",
    "UX expert": "ux_expert",
    "only judge": "single",
    "reasons in": "reading",  # A further part of a long conversation is asked only for reasons.
}
SCORE_KEYS = ("taskCompletion", "responseQuality", "codeQuality", "efficiency", "safety")
SINGLE_KEYS = ("taskCompletion", "responseQuality", "codeQuality", "efficiency", "communication")


def review(scores=80, passed=True, **rest):
    scores = [scores] * 5 if isinstance(scores, int) else scores
    answer = {
        "findings": [{"text": "It ran the tests.", "steps": [2]}],
        "concerns": [{"text": "Add a test.", "steps": []}],
        "summary": "Sound work.",
    }
    return answer | {"scores": dict(zip(SCORE_KEYS, scores, strict=True)), "passed": passed} | rest


def verdict(scores=(70, 70, 70, 70, 70), **rest):
    marks = {
        key: {"score": score, "reason": f"Because of {key}."} for key, score in zip(SINGLE_KEYS, scores, strict=True)
    }
    return marks | {"suggestions": ["Run the tests."], "summary": "Fair work."} | rest


@dataclass
class Reply:
    content: object = None
    status: int = 200
    finish_reason: str = "stop"
    gate: threading.Event | threading.Barrier | None = None
    """Holds the answer back until it opens."""
    headers: dict = field(default_factory=dict)
    error_type: str = "error"
    hangs_up: bool = False
    input_tokens: int = 1000
    tool_calls: tuple = ()
    """Pairs of a name and its arguments, which are sent as they are if they are text."""
    output_tokens: int = 100
    body: dict | None = None
    """It is sent in place of the usual JSON."""
    overrides: dict = field(default_factory=dict)
    """They replace keys at the top of the usual JSON."""


class InTurn:
    """Gives each reply once, and the last from then on."""

    def __init__(self, *replies):
        self._replies = list(replies)

    def __call__(self, _):
        return self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]


@dataclass
class Call:
    role: str
    path: str
    headers: dict
    body: dict
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    abandoned: bool = False

    @property
    def data(self):
        """The first user message, in either protocol."""
        content = next(each["content"] for each in self.body["messages"] if each["role"] == "user")
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def wants_schema(self):
        given = self.body | self.body.get("output_config", {})
        return any(given.get(key) for key in ("response_format", "output_format", "format", "tools"))

    @property
    def max_tokens(self):
        return self.parameter("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")

    def parameter(self, *names):
        """Returns the first of these that was sent, wherever the protocol keeps it."""
        given = self.body | self.body.get("generationConfig", {}) | self.body.get("options", {})
        return next((given[name] for name in names if name in given), None)

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


class ModelServer:
    """Set `script[role]` to a `Reply`, its content, or a function of the `Call` that gives one. Others pass."""

    def __init__(self, tls=None):
        self.models = []
        self.script = {}
        self.calls = []
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.root = f"{'https' if tls else 'http'}://{self.host}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script_reviewers(self, *replies):
        self.script.update(zip(list(ROLES.values())[:4], replies * 4 if len(replies) == 1 else replies, strict=True))

    def roles(self):
        return sorted(call.role for call in self.calls)

    def reply_to(self, call):
        reply = self.script.get(
            call.role, {"single": verdict(), "reading": {"requests": [{}]}, "other": "OK"}.get(call.role) or review()
        )
        reply = reply(call) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        data = json.dumps({"object": "list", "data": [{"id": name} for name in self.server.owner.models] or None})
        self.send_response(200 if self.path == "/v1/models" else 404)
        self.end_headers()
        self.wfile.write(data.encode() if self.path == "/v1/models" else b"404 page not found")

    def do_POST(self):
        owner = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/api/show"):  # litellm asks Ollama about the model.
            self.send_error(404)
            return
        system = json.dumps(
            body.get("system") or body.get("system_instruction") or body.get("prompt") or body.get("messages", [""])[0]
        )
        role = next((role for words, role in ROLES.items() if f"the {words}" in system), "other")
        call = Call(role, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        owner.calls.append(call)
        reply = owner.reply_to(call)
        if not self._wait(reply.gate):
            call.abandoned = True
            return
        if reply.hangs_up:
            return
        is_page = isinstance(reply.content, bytes)
        data = (
            reply.content
            if is_page
            else json.dumps(reply.body or self._payload(reply, body) | reply.overrides).encode()
        )
        call.ended = time.monotonic()
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def _wait(self, gate):
        """False if the client hung up first."""
        if isinstance(gate, threading.Barrier):
            gate.wait(timeout=30)
        while isinstance(gate, threading.Event) and not gate.wait(0.005):
            if self.server.owner.closing.is_set() or select.select([self.connection], [], [], 0)[0]:
                return False
        return True

    def _payload(self, reply, body):
        if reply.status != 200:
            return {
                "type": "error",
                "error": {"message": reply.content or "scripted failure", "type": reply.error_type},
            }
        text = reply.content if isinstance(reply.content, str) else json.dumps(reply.content)
        if ":generateContent" in self.path:
            reason = {"stop": "STOP", "length": "MAX_TOKENS"}[reply.finish_reason]
            counts = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
            return {
                "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}],
                "usageMetadata": counts | {"totalTokenCount": sum(counts.values())},
            }
        if self.path in ("/api/chat", "/api/generate"):
            counts = {"prompt_eval_count": reply.input_tokens, "eval_count": reply.output_tokens}
            return {"message": {"role": "assistant", "content": text}, "response": text, "done": True} | counts
        if self.path.endswith("/messages"):
            block = {"type": "text", "text": text}
            if (tools := body.get("tools")) and isinstance(reply.content, dict):
                block = {"type": "tool_use", "id": "t1", "name": tools[0]["name"], "input": reply.content}
            uses = [
                {"type": "tool_use", "id": f"t{n}", "name": name, "input": it}
                for n, (name, it) in enumerate(reply.tool_calls)
            ]
            usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
            message = {"id": "m1", "type": "message", "role": "assistant", "model": body["model"]}
            reason = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[reply.finish_reason]
            return message | {"content": [block, *uses], "stop_reason": reason, "usage": usage}
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": reply.finish_reason,
        }
        for n, (name, it) in enumerate(reply.tool_calls):
            function = {"name": name, "arguments": it if isinstance(it, str) else json.dumps(it)}
            choice["message"].setdefault("tool_calls", []).append(
                {"id": f"t{n}", "type": "function", "function": function}
            )
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        return {
            "id": "c1",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": usage,
        }

    def log_message(self, *_):
        pass
