"""Asks Claude Code one question, with its tools, customisations and saved sessions turned off."""

import json
import os
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.llm.agent_programs import CLAUDE
from codeagent_eval.llm.installed import failures
from codeagent_eval.llm.installed.running import Runner
from codeagent_eval.llm.installed.saved_sessions import agent_folder, refuse_if_saved
from codeagent_eval.llm.messages import Completion

# `--bare` is not among them, since it never reads the subscription's login.
SAFETY_FLAGS = (
    "--safe-mode",
    "--restricted",  # This also ignores the user's settings, which could name another server or a key.
    *("--tools", ""),
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
)
VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Without it, `@path` is read despite all of the flags.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",  # The gateway retries, and shows the wait.
}
# The `env` of `~/.claude.json` applies even so. Settings outrank it, so these keep the login and address as approved.
PINNED_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_VERTEX",
    "CLAUDE_CODE_USE_FOUNDRY",
)
_VENDORS_ADDRESS = "https://api.anthropic.com"
_ANSWER_TOOL = "StructuredOutput"


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Event(Struct):
    """Holds the fields that we use of a line of `stream-json`: of `init`, which starts it, and of `result`."""

    type: str
    subtype: str = ""
    session_id: str = ""
    tools: list[Any] = []
    mcp_servers: list[Any] = []
    slash_commands: list[Any] = []
    skills: list[Any] = []
    is_error: bool = False
    result: str | None = None
    errors: list[Any] = []
    structured_output: Any = None
    stop_reason: str | None = None
    api_error: Any = None
    api_error_status: int | None = None
    usage: _Usage | None = None


def ask(runner: Runner, model: str, system: str, text: str, schema: dict[str, Any] | None) -> Completion:
    arguments = ["-p", *SAFETY_FLAGS, "--system-prompt-file", runner.write("system.md", system)]
    arguments += ["--settings", runner.write("settings.json", json.dumps({"env": _pinned_environment()}))]
    arguments += ["--model", model, "--effort", "low", "--max-turns", "3"]
    arguments += ["--output-format", "stream-json", "--verbose"]
    if schema:
        arguments += ["--json-schema", json.dumps(schema)]
    output = _Output()
    try:
        ended = runner.run(arguments, output.read_line, text, VARIABLES)
    finally:
        folder = agent_folder("CLAUDE_CONFIG_DIR", ".claude")
        refuse_if_saved(CLAUDE, folder, "projects/*/{id}.jsonl", output.session_id, "--no-session-persistence")
    if output.result is None:
        raise failures.without_answer(CLAUDE, ended.stderr)
    completion = _completion(output.result)
    if not output.has_shown_its_tools:
        raise failures.unsafe_version(CLAUDE, "--output-format stream-json")
    return completion


def _pinned_environment() -> dict[str, str]:
    address = os.environ.get(CLAUDE.address_variable, "").strip() or _VENDORS_ADDRESS
    return dict.fromkeys(PINNED_VARIABLES, "") | VARIABLES | {CLAUDE.address_variable: address}


class _Output:
    """Reads the program's events as they come, so that a version that ignored a flag is stopped as it starts."""

    def __init__(self) -> None:
        self.session_id = ""
        self.has_shown_its_tools = False
        self.result: _Event | None = None

    def read_line(self, line: bytes) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except (ValueError, RecursionError):
            return
        self.session_id = self.session_id or event.session_id
        if event.type == "result":
            self.result = event
        elif event.type == "system" and event.subtype == "init":
            _refuse_if_equipped(event)
            self.has_shown_its_tools = True


def _refuse_if_equipped(start: _Event) -> None:
    loaded = {
        "--tools": [tool for tool in start.tools if tool != _ANSWER_TOOL],
        "--strict-mcp-config": start.mcp_servers,
        "--disable-slash-commands": start.slash_commands + start.skills,
    }
    if ignored := [flag for flag, found in loaded.items() if found]:
        raise failures.unsafe_version(CLAUDE, " ".join(ignored))


def _completion(result: _Event) -> Completion:
    tokens = None
    if usage := result.usage:
        cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        tokens = Tokens(usage.input_tokens, usage.output_tokens, *cached)
    if result.stop_reason == "refusal":
        return Completion(text="", refused=True, tokens=tokens)
    if result.subtype in ("error_max_turns", "error_max_structured_output_retries"):
        return Completion(text="", tokens=tokens)  # No reply fitted the schema. It is counted, and asked for again.
    if result.is_error or result.subtype != "success":
        detail = result.result or " ".join(map(str, result.errors)) or result.subtype
        raise failures.reported(CLAUDE, detail, result.api_error_status, str(result.api_error or ""))
    if result.structured_output is None:
        return Completion(text=result.result or "", tokens=tokens)
    return Completion(text=json.dumps(result.structured_output, ensure_ascii=False), tokens=tokens)
