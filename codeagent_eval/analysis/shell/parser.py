"""Walks tree-sitter's tree of a script, and lists its commands in the order in which they run."""

import posixpath
import re
from typing import TYPE_CHECKING

from codeagent_eval.analysis.shell.command import Command, Output, command_of
from codeagent_eval.analysis.syntax import grammar

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_SCRIPT, MAX_DEPTH = 200_000, 40
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash"})
# Most scripts are plain words between plain operators, which need no grammar.
_NEEDS_GRAMMAR = re.compile(r"""[\n'"`$\\<>(){}#!]|(?<!&)&(?!&)|\b(?:if|for|while|until|case)\s""")
_OPERATOR = re.compile(r"(&&|\|\||[|;])")
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&", ";": ";"}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(["\\$`])')
_SCRIPT_FLAG = re.compile(r"-[a-z]*c[a-z]*")
# The grammar misreads a redirect followed by a pipe on a here-document's first line.
_STDERR_AFTER_HEREDOC = re.compile(r"""(<<-? ?['"]?\w+['"]?) 2>&1""")


def parse(script: str) -> list[Command]:
    """Follows `sh -c` and `eval`. Reads the first `MAX_SCRIPT` characters, nested to `MAX_DEPTH`."""
    commands = _commands(script[:MAX_SCRIPT], 0)
    _follow_folders(commands)
    _vouch(commands)
    return commands


def _commands(script: str, depth: int) -> list[Command]:
    walk = _Walk()
    plain = script.replace(" 2>&1", "").replace(" 2>/dev/null", "")
    if _NEEDS_GRAMMAR.search(plain):
        from tree_sitter import Parser

        script = _STDERR_AFTER_HEREDOC.sub(r"\1", script.replace("\r\n", "\n"))
        walk.visit(Parser(grammar("bash")).parse(f"{script}\n".encode(errors="replace")).root_node, depth)
    else:
        parts = _OPERATOR.split(plain)
        for joint, part in zip([";", *parts[1::2]], parts[::2], strict=True):
            walk.joint = joint
            walk.add(part.split())
    commands = []
    for command in walk.commands:
        inner = _inner_script(command) if depth < MAX_DEPTH else None
        commands += [command] if inner is None else [command, *_started_by(command, _commands(inner, depth + 10))]
    return commands


def _inner_script(command: Command) -> str | None:
    if command.name == "eval":
        return " ".join(command.args)
    if command.name not in SHELLS and command.name != "su":
        return None
    for flag, script in zip(command.args, command.args[1:], strict=False):
        if _SCRIPT_FLAG.fullmatch(flag):
            return script
    return None if command.operands else command.stdin


def _started_by(shell: Command, commands: list[Command]) -> list[Command]:
    for command in commands:
        command.sudo |= shell.sudo or shell.name == "su"
        command.is_captured |= shell.is_captured
    if commands:
        commands[0].joint = "&&"
        commands[-1].outputs += shell.outputs
    return commands


class _Walk:
    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.joint = ";"
        self._last: Command | None = None

    def add(self, words: list[str]) -> Command | None:
        if not words:
            return None
        command = command_of(words, self.joint)
        command.source = self._last if self.joint == "|" else None
        self.commands.append(command)
        self._last, self.joint = command, ";"
        return command

    def visit(self, node: "Node", depth: int) -> None:
        kind = node.type
        if kind in _JOINTS:
            self.joint = _JOINTS[kind]
        elif kind in ("command", "declaration_command", "variable_assignment"):
            self._command([node] if kind == "variable_assignment" else node.children, depth)
        elif kind.endswith("_redirect"):
            self._redirect(node, depth)
        elif kind in _SUBSTITUTIONS:
            self._substitutions(node, depth)
        elif depth < MAX_DEPTH:
            children = node.children
            while children and children[0].type == "list":  # a long chain nests to the left
                children = children[0].children + children[1:]
            for child in children:
                self.visit(child, depth + 1)

    def _command(self, parts: list["Node"], depth: int) -> None:
        words, redirects, inner = [], [], []
        for part in parts:
            if part.type.endswith("_redirect"):
                redirects.append(part)
            elif part.type != "comment":
                words.append(_unquoted(part))
                if "(" in words[-1] or "`" in words[-1]:
                    inner += self._substitutions(part, depth)
        if command := self.add(words):
            command.substitutions = inner
        for redirect in redirects:
            self._redirect(redirect, depth)

    def _substitutions(self, node: "Node", depth: int) -> list[Command]:
        walk, pending = _Walk(), [node]
        while pending and depth < MAX_DEPTH:
            if (each := pending.pop()).type in _SUBSTITUTIONS:
                for child in each.children:
                    walk.visit(child, depth + 1)
            else:
                pending += reversed(each.children)
        for command in walk.commands:
            command.is_captured = True
        self.commands += walk.commands
        return walk.commands

    def _redirect(self, node: "Node", depth: int) -> None:
        """The grammar hangs a redirect on the whole chain before it. It belongs to the last command."""
        command, parts = self._last or self.add([":"]), node.children
        if command is None:
            return
        if node.type == "heredoc_redirect":
            for part in parts:  # the rest of its first line stands in it
                if part.type == "heredoc_body":
                    command.stdin = _text(part)
                    command.substitutions += self._substitutions(part, depth)
                elif part.type in ("word", "string", "raw_string"):
                    command.args.append(_unquoted(part))
                else:
                    self.visit(part, depth + 1)
            return
        command.substitutions += self._substitutions(node, depth)
        words = [_unquoted(part) for part in parts if part.is_named and part.type != "file_descriptor"]
        sign = next((part.type for part in parts if not part.is_named), "")
        is_stderr = parts[0].type == "file_descriptor" and _text(parts[0]) != "1"
        if not words:
            return
        command.args += words[1:]
        if sign == "<<<":
            command.stdin = words[0]
        elif sign == "<":
            command.input = words[0]
        elif sign in (">", ">>", ">|", "&>", "&>>") and not is_stderr:
            command.outputs.append(Output(words[0], sign.endswith(">>")))


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(node: "Node") -> str:
    kind = node.type
    if kind in ("concatenation", "command_name", "variable_assignment"):
        return "".join(map(_unquoted, node.children))
    text = _text(node)
    if kind in ("raw_string", "ansi_c_string"):
        return text[text.find("'") + 1 : -1]
    if kind == "string":
        return _ESCAPED_IN_QUOTES.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return _ESCAPED.sub(r"\1", text) if kind == "word" and "\\" in text else text


def _follow_folders(commands: list[Command]) -> None:
    folder = None
    for command in commands:
        command.cwd = folder
        if command.name in ("cd", "pushd") and not command.is_captured:
            target = next(iter(command.operands), "~")
            folder = target if folder is None or target.startswith(("~", "$")) else posixpath.join(folder, target)


def _vouch(commands: list[Command]) -> None:
    shown = [command for command in commands if not command.is_captured]
    options = [arg for command in shown if command.name == "set" for arg in command.args]
    passing = {"&&", *(["|"] if "pipefail" in options else [])}
    if any(arg.startswith("-") and "e" in arg for arg in options):
        passing.add(";")
    for command in reversed(shown):
        command.vouched = command.joint != "||"
        if command.joint not in passing:
            break
