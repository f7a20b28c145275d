"""Asks Codex one question, with its tools, customisations and saved sessions turned off."""

import json
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.llm.agent_programs import CODEX
from codeagent_eval.llm.installed import failures
from codeagent_eval.llm.installed.running import Runner
from codeagent_eval.llm.installed.saved_sessions import agent_folder, refuse_if_saved
from codeagent_eval.llm.messages import Completion

SAFETY_FLAGS = (
    "--ephemeral",
    "--ignore-user-config",
    "--ignore-rules",
    "--strict-config",  # Without it, a setting that this version does not know is ignored in silence.
)
UNSAFE_FEATURES = ("hooks", "shell_tool", "code_mode_host", "apps", "plugins", "view_image", "memories")
"""A version in which one of these cannot be turned off is refused."""
UNWANTED_FEATURES = ("unified_exec", "goals", "image_generation", "sleep_tool", "unbounded_connection_retries")
"""These are turned off where they exist, since the names of features change often."""
SETTINGS = (
    # Some models keep `apply_patch`. In the read-only sandbox, its errors would tell which lines any file holds.
    'default_permissions="judge"',
    'permissions.judge.filesystem={":root"="deny"}',
    'approval_policy="never"',
    'web_search="disabled"',
    "agents.enabled=false",
    "analytics.enabled=false",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_environment_context=false",
    'model_reasoning_effort="low"',
)
_TOOL_ITEMS = ("command_execution", "file_change", "mcp_tool_call", "collab_tool_call", "web_search")
_LOGIN_STORE = "cli_auth_credentials_store"


class _Usage(Struct):
    input_tokens: int = 0
    """This includes the tokens that were read from the cache or written to it."""
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> Tokens:
        cached = self.cached_input_tokens, self.cache_write_input_tokens
        return Tokens(max(0, self.input_tokens - sum(cached)), self.output_tokens, *cached)


class _Item(Struct):
    type: str = ""
    text: str = ""


class _Failure(Struct):
    message: str = ""


class _Event(Struct):
    type: str
    thread_id: str = ""
    item: _Item | None = None
    usage: _Usage | None = None
    error: _Failure | None = None


def ask(runner: Runner, model: str, system: str, text: str, schema: dict[str, Any] | None) -> Completion:
    folder = agent_folder("CODEX_HOME", ".codex")
    feature_flags = _feature_flags(runner)
    _check_signed_in(runner)
    instructions = f"model_instructions_file={json.dumps(runner.write('system.md', system), ensure_ascii=False)}"
    arguments = ["exec", "--json", "--skip-git-repo-check", *SAFETY_FLAGS, *feature_flags]
    for setting in (*SETTINGS, instructions, *_login_settings(folder)):
        arguments += ["-c", setting]
    if model:
        arguments += ["--model", model]
    if schema:
        arguments += ["--output-schema", runner.write("schema.json", json.dumps(schema))]
    output = _Output()
    try:
        ended = runner.run([*arguments, "-"], output.read_line, text)
    finally:
        refuse_if_saved(CODEX, folder, "sessions/*/*/*/rollout-*{id}.jsonl*", output.thread_id, "--ephemeral")
    if output.failure:
        raise failures.reported(CODEX, output.failure.message)
    if output.usage is None:
        raise failures.without_answer(CODEX, ended.stderr)
    return Completion(text=output.reply, tokens=output.usage.tokens)


class _Output:
    """Reads the program's events as they come, and stops it if it ever runs a tool."""

    def __init__(self) -> None:
        self.thread_id = ""
        self.reply = ""
        self.usage: _Usage | None = None
        self.failure: _Failure | None = None

    def read_line(self, line: bytes) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except (ValueError, RecursionError):
            return
        self.thread_id = self.thread_id or event.thread_id
        item = event.item or _Item()
        if item.type in _TOOL_ITEMS:
            raise failures.used_a_tool(CODEX, item.type)
        if event.type == "item.completed" and item.type == "agent_message":
            self.reply = item.text
        elif event.type == "turn.completed":
            self.usage = event.usage
        elif event.type == "turn.failed":
            self.failure = event.error


def _feature_flags(runner: Runner) -> list[str]:
    """Returns the flags that turn features off, once Codex has shown that it obeys them. It accepts some in vain."""
    lines: list[bytes] = []
    ended = runner.run([*_disabling(UNSAFE_FEATURES), "features", "list"], lines.append)
    if ended.status:
        raise failures.without_answer(CODEX, ended.stderr)
    rows = [row for line in lines if (row := line.decode(errors="replace").split())]
    known = {row[0] for row in rows}
    turned_off = {row[0] for row in rows if row[-1] == "false" and "removed" not in row}
    if ignored := [name for name in UNSAFE_FEATURES if name not in turned_off]:
        raise failures.unsafe_version(CODEX, " ".join(_disabling(tuple(ignored))))
    return _disabling((*UNSAFE_FEATURES, *(name for name in UNWANTED_FEATURES if name in known)))


def _disabling(features: tuple[str, ...]) -> list[str]:
    return [argument for name in features for argument in ("--disable", name)]


def _check_signed_in(runner: Runner) -> None:
    """Raises `ModelError` if there is no login. Codex would send the text all the same, to have it rejected."""
    ended = runner.run(["login", "status"], lambda _: None)
    if ended.status and "not logged in" in ended.stderr.lower():
        raise failures.reported(CODEX, "Not logged in")


def _login_settings(folder: Path) -> list[str]:
    """Returns the one setting of the user's that is kept, which says whether the login is in the keyring or a file."""
    try:
        store = tomllib.loads((folder / "config.toml").read_text(encoding="utf-8")).get(_LOGIN_STORE)
    except (OSError, ValueError):
        return []
    return [f"{_LOGIN_STORE}={json.dumps(store)}"] if isinstance(store, str) else []
