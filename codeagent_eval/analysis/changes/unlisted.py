"""Recognises changes whose files the log does not list: those of formatters, generators, scripts and unknown tools."""

from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from codeagent_eval.analysis.shell import ShellCommand, parse, program_name
from codeagent_eval.core.model.session import ToolCall, ToolKind
from codeagent_eval.core.text.lazy_pattern import lazy_pattern


class Effect(Enum):
    REPAIR = auto()
    """It may fix a failed check without changing the project, as installing dependencies does."""
    FORMAT = auto()
    """It may fix a linter's complaint, and an earlier pass still holds."""
    EDIT = auto()
    """It changed the work, so an earlier pass no longer holds."""


class UnlistedChange(Struct, gc=False):
    """Records something that changed files, where the log does not say which or how."""

    step: int
    order: int
    effect: Effect


_FORMATTERS = frozenset({"gofmt", "gofumpt", "goimports", "black", "isort", "rustfmt", "clang-format", "dprint"})
_FIXING_OPTIONS = frozenset({"--fix", "--write", "--apply", "--autocorrect"})
_CHECKING_OPTIONS = frozenset({"--check", "--diff", "--dry-run", "-l", "--help"})
_FORMAT_TASK = lazy_pattern(r"(?:\w+[:-])?(?:fmt|format|fix)(?::(?!check)\w+)?")
_GENERATE_TASK = lazy_pattern(r"(?:\w+[:-])?(?:generate|codegen|gen)(?::\w+)?|makemigrations")
_CODEMOD = lazy_pattern(r"codemod|jscodeshift|pyupgrade|^rector$|^fastmod$")
_PACKAGE_MANAGERS = frozenset(
    {"npm", "pnpm", "yarn", "bun", "cargo", "uv", "poetry", "go", "bundle", "composer", "pip"}
)
_EDITS_MANIFEST = frozenset({"add", "remove", "get", "require", "upgrade", "update"})
_INSTALLS = frozenset({"install", "i", "ci", "sync", "mod"})
_REMOTE_WRITERS = frozenset({"tee", "cp", "mv", "rm", "install", "patch"})
_EDITING_TOOL = lazy_pattern(
    r"(?:^|_)(?:write|edit|replace|insert|patch|rename|create|delete|move|update|apply)"
    r"_?(?:\w+_)?(?:files?|symbol|content|lines?|block|cell|diff|patch|edits?)(?:_|$)"
)
_EDITING_TASK = lazy_pattern(
    r"\b(?:fix|implement|execute|refactor|add|update|migrate|rename|remove|apply|rewrite)\b|修|实现|実装|重构|添加|追加"
)
_READING_AGENT = lazy_pattern(r"explor|plan|review|research|analy|locat|verif")


def command_effect(command: ShellCommand, program: str, args: list[str]) -> Effect | None:
    """Returns what a command does to files that it does not name. `program` and `args` are without any launcher."""
    name = program_name(program)
    words = [word for word in args if not word.startswith("-")]
    if name == "ssh":
        return Effect.EDIT if _writes_remotely(command.stdin or " ".join(words[1:])) else None
    if "-w" not in args and not _CHECKING_OPTIONS.isdisjoint(args):
        return None
    task = next((word for word in words[:2] if word != "run"), "")
    if name in _FORMATTERS or not _FIXING_OPTIONS.isdisjoint(args) or _FORMAT_TASK.fullmatch(task):
        return Effect.FORMAT
    if _GENERATE_TASK.fullmatch(task) or _CODEMOD.search(name):
        return Effect.EDIT
    if name in _PACKAGE_MANAGERS and words:
        if words[0] in _EDITS_MANIFEST and "-g" not in args:
            return Effect.EDIT
        if words[0] in _INSTALLS:
            return Effect.REPAIR
    return None


def tool_effect(call: ToolCall) -> Effect | None:
    """Returns what a sub-agent with no log of its own, or a tool that is not known here, does to files."""
    if call.kind is ToolKind.OTHER:
        return Effect.EDIT if _is_editing_tool(call.name) else None
    if call.kind is not ToolKind.DELEGATE or _READING_AGENT.search(str(call.arguments.get("subagent_type")).lower()):
        return None
    task = str(call.arguments.get("description") or call.target)[:80].lower()
    return Effect.EDIT if _EDITING_TASK.search(task) else Effect.REPAIR


@lru_cache(maxsize=256)
def _is_editing_tool(name: str) -> bool:
    return _EDITING_TOOL.search(name.lower()) is not None


def _writes_remotely(script: str) -> bool:
    return any(
        command.name in _REMOTE_WRITERS
        or (command.name == "sed" and "-i" in command.args)
        or any(not output.path.startswith(("/dev/", "/tmp/", "&")) for output in command.outputs)
        for command in parse(script)
    )
