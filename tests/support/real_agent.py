"""A released Codex and a scripted model, together in a network namespace that has only loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / ".real_agent_cache" / "node_modules" / ".bin"
MODEL = "gpt-5.5"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 300, 70
"""Of each reply. The input includes what was cached."""

# With processes of its own as well, so that nothing outlives a test.
APART = "bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent --".split()  # noqa: SIM905
CONFIG = """\
model = "{model}"
model_provider = "scripted"

[model_providers.scripted]
name = "Scripted"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class Ran(NamedTuple):
    status: int
    out: str
    err: str
    requests: list[dict]
    """All that the model was sent."""
    interfaces: list[str]


def missing():
    if sys.platform != "linux":
        return "network namespaces need Linux"
    if not ((PROGRAMS / "codex").exists() and shutil.which("node")):
        return "Codex is not installed. With npm on the PATH, run: python3 packaging/dev.py test -m real_agent"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    # The app's sandbox starts inside ours, and Codex's inside that.
    tried = subprocess.run([*APART * 3, "true"], capture_output=True, text=True, check=False)
    return f"namespaces cannot be nested here: {tried.stderr.strip()}" if tried.returncode else ""


def shell(command):
    return {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}


def patch(path, old, new):
    text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    return {"type": "custom_tool_call", "name": "apply_patch", "input": text}


def run_offline(arguments, calls):
    """Runs the app's command line. The model makes `calls`, one in each reply, and then says that it is done."""
    ran = subprocess.run(
        [*APART, sys.executable, "-m", __name__, *map(str, arguments)],
        input=json.dumps(calls),
        cwd=ROOT,
        env=os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stderr
    return Ran(**json.loads(ran.stdout))


class _ResponsesApi(BaseHTTPRequestHandler):
    def do_POST(self):
        requests, calls = self.server.requests, self.server.calls
        requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        n = len(requests)
        done = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        usage = {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        }
        item = calls[n - 1] | {"call_id": f"call_{n}"} if n <= len(calls) else done
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.created", "response": {"id": f"resp_{n}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}},
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _inside_the_namespace():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"Codex is not started where it could reach a network: {interfaces}")
    server = ThreadingHTTPServer(("127.0.0.1", 0), _ResponsesApi)
    server.calls, server.requests = json.load(sys.stdin), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = Path.home() / ".codex" / "config.toml"
    config.parent.mkdir(exist_ok=True)
    config.write_text(CONFIG.format(model=MODEL, url=f"http://127.0.0.1:{server.server_port}"))
    command = [sys.executable, "-m", "codeagent_eval", *sys.argv[1:]]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    json.dump(Ran(ran.returncode, ran.stdout, ran.stderr, server.requests, interfaces)._asdict(), sys.stdout)


if __name__ == "__main__":
    _inside_the_namespace()
