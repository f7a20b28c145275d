"""Cline's CLI resumes a session only on a terminal or for an editor, so this plays an editor's side of ACP."""

import json
import subprocess

from tests.support.story import FORBIDDEN, MODEL, PROGRAMS

AGENT = "cline"
PACKAGE = "cline@3.0.76"


def read(path):
    return "read_files", {"files": [{"path": path}]}


def edit(path, old, new):
    return "apply_patch", {
        "input": f"*** Begin Patch\n*** Update File: {path}\n@@\n-    {old}\n+    {new}\n*** End Patch"
    }


def shell(command):
    return "run_commands", {"commands": [command]}


def play(stage, number, prompt):
    (program,) = PROGRAMS.glob("cline/node_modules/@cline/cli-linux-*/bin/cline")
    provider = ("--provider", "openai-compatible", "--baseurl", f"{stage.url}/v1")
    stage.run(program, "auth", *provider, "--modelid", MODEL, "--apikey", "scripted")
    variables = {"CLINE_PROVIDER": "openai-compatible", "CLINE_MODEL": MODEL, "CLINE_API_KEY": "scripted"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [program, "--acp", "--auto-approve", "false"]
    with subprocess.Popen(command, cwd=stage.project, env=stage.environment | variables, **pipes) as agent:
        try:
            ask(agent, "initialize", protocolVersion=1, clientCapabilities={})
            place = {"cwd": str(stage.project), "mcpServers": []}
            if number == 1:
                session = ask(agent, "session/new", **place)["sessionId"]
            else:
                (folder,) = (stage.home / ".cline/data/sessions").iterdir()
                session = folder.name
                ask(agent, "session/load", sessionId=session, **place)
            ask(agent, "session/prompt", sessionId=session, prompt=[{"type": "text", "text": prompt}])
        finally:
            agent.terminate()


def ask(agent, method, **parameters):
    """Returns the result of a request. Meanwhile it allows every call but the forbidden one."""
    _send(agent, id=method, method=method, params=parameters)
    for line in agent.stdout:
        message = json.loads(line)
        asks_permission = message.get("method") == "session/request_permission"
        if asks_permission and FORBIDDEN in line:
            _send(agent, id=message["id"], error={"code": -32603, "message": "Nobody is there to approve it."})
        elif asks_permission:
            option = next(each["optionId"] for each in message["params"]["options"] if each["kind"] == "allow_once")
            _send(agent, id=message["id"], result={"outcome": {"outcome": "selected", "optionId": option}})
        elif message.get("id") == method:
            assert "result" in message, message
            return message["result"]
    raise AssertionError(f"Cline exited without answering {method}.")


def _send(agent, **message):
    print(json.dumps({"jsonrpc": "2.0"} | message), file=agent.stdin, flush=True)
