"""Expands a script's commands as they would run: it fills in variables, and follows `find -exec` and `ssh`."""

import re
import shlex
from itertools import pairwise, takewhile
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.analysis.security.options import SSH_VALUED, operands
from codeagent_eval.analysis.shell import ShellCommand, parse
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

REMOTE_FOLDER = "$REMOTE"
_LONGEST_VALUE = 1000
_MAX_INHERITED = 10
_VARIABLE = r"\$(?:(\w+)|\{(\w+)(?::?[?-][^{}]*)?\})"
_LOOP_VARIABLE = lazy_pattern(r"(?:for(?<!\wfor)|read(?<!\wread)(?: -\w+){0,20}) (\w+)")
_DECLARERS = ("export", "local", "readonly", "declare")


class _Value(NamedTuple):
    text: str
    origin: ShellCommand


def commands_run(step_call: StepCall) -> list[ShellCommand]:
    script = step_call.call.command or ""
    parsed = step_call.commands
    uses_variables = "$" in script and ("HOME" in script or any(map(_uses_variables, parsed)))
    commands = []
    for command in _filled(parsed, script) if uses_variables else parsed:
        if not command.is_doubtful:
            commands.append(command)
            if command.name in ("ssh", "find"):
                commands += _started_by(command)
    return commands


def _uses_variables(command: ShellCommand) -> bool:
    return bool(command.expansions) or "$" in (command.cwd or "")


def _filled(commands: list[ShellCommand], script: str) -> list[ShellCommand]:
    """Returns copies of the commands with variables filled in, since the other detectors share the originals."""
    bound = _LOOP_VARIABLE.findall(script)
    values = {name: _Value(f"$?{name}", ShellCommand(name="", program="", args=[])) for name in bound}
    copies: dict[int, ShellCommand] = {}
    for original in commands:
        command = copies[id(original)] = structs.replace(
            original,
            source=copies.get(id(original.source)),
            substitutions=[copies.get(id(nested), nested) for nested in original.substitutions],
        )
        if values and ("HOME" in values or _uses_variables(command)):
            _fill(command, values)
        settings = {} if command.name else command.env
        if command.name in _DECLARERS:
            settings = dict(arg.split("=", 1) for arg in command.args if "=" in arg)
        values |= {name: _Value(text[:_LONGEST_VALUE], command) for name, text in settings.items()}
    return list(copies.values())


def _fill(command: ShellCommand, values: dict[str, _Value]) -> None:
    known = {
        expansion: values[name] for expansion in command.expansions if (name := variable_name(expansion)) in values
    }

    def fill(word: str, only: dict[str, _Value] | None = known) -> str:
        if "HOME" in values and word.startswith("~"):
            return values["HOME"].text + word[1:]
        return re.sub(_VARIABLE, lambda found: _text_of(found, values, only), word) if "$" in word else word

    command.args = [fill(arg) for arg in command.args]
    command.env = {name: fill(text) for name, text in command.env.items()}
    command.outputs = [output._replace(path=fill(output.path)) for output in command.outputs]
    command.input = command.input and fill(command.input)
    command.cwd = command.cwd and fill(command.cwd, None)
    # What went into a variable goes into the command that uses it.
    origins = [value.origin for value in known.values()]
    inherited = [expansion for origin in origins for expansion in origin.expansions[:_MAX_INHERITED]]
    command.expansions = list(
        dict.fromkeys([*(expansion for expansion in command.expansions if expansion not in known), *inherited])
    )
    inner = [
        *command.substitutions,
        *(nested for origin in origins for nested in origin.substitutions[:_MAX_INHERITED]),
    ]
    command.substitutions = list({id(nested): nested for nested in inner}.values())


def _text_of(found: re.Match[str], values: dict[str, _Value], only: dict[str, _Value] | None) -> str:
    value = values.get(found[1] or found[2]) if only is None else only.get(found[0])
    return value.text if value else found[0]


def variable_name(expansion: str) -> str:
    """Returns the variable's name if the expansion gives its whole value.

    `${X:+set}`, `${#X}` and `${X:0:4}` do not.
    """
    found = re.fullmatch(_VARIABLE, expansion)
    return found[1] or found[2] if found else ""


def _started_by(command: ShellCommand) -> list[ShellCommand]:
    script = ""
    folder = command.cwd
    if command.name == "ssh":
        script = " ".join(operands(command.args, SSH_VALUED, stop_after=1)[1:]) or command.stdin or ""
        folder = REMOTE_FOLDER
    elif command.name == "find":
        for start, word in enumerate(command.args, 1):
            if word in ("-exec", "-execdir"):
                words = shlex.join(takewhile(lambda word: word not in (";", "+"), command.args[start:]))
                script = "\n".join(words.replace("{}", path) for path in found_by(command) if "'" not in path)
                break
    started = [child for child in parse(script) if not child.is_doubtful] if script else []
    for child in started:
        child.cwd = child.cwd or folder
        if command.name == "find":
            child.sudo |= command.sudo
            if child.name in ("rm", "chmod"):  # they reach every file that it finds
                child.args = ["-R", *child.args]
        child.is_captured |= command.is_captured or bool(command.outputs)
    return started


def found_by(find: ShellCommand) -> list[str]:
    """Returns paths that stand for what a `find` selects: its folders if it selects all, or else a pattern in each."""
    args = [arg for arg in find.args if arg not in ("-L", "-H", "-P")]
    folders = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args))
    tests = list(takewhile(lambda arg: not arg.startswith("-exec"), args[len(folders) :]))
    name = next((tests[at + 1] for at, test in enumerate(tests[:-1]) if test in ("-name", "-iname")), "*")
    selects = any(re.match(r"-(?!type|m..depth|depth|delete|print|xdev|i?name)[a-z]", test) for test in tests)
    selects |= any(test == "-type" and value not in ("f", "d") for test, value in pairwise(tests))
    if name != "*" or selects:
        return [f"{folder.rstrip('/')}/**/{name}" for folder in folders[:10] or ["."]]
    return folders[:10] or ["."]


def targets(command: ShellCommand) -> list[str]:
    """Returns a command's operands, with those that `xargs` gives it where the script shows them."""
    words = [path for word in operands(command.args) if word and word != "{}" for path in _unbraced(word)]
    if not command.via_xargs or command.source is None:
        return words
    return words + (found_by(command.source) if command.source.name == "find" else (command.piped_text or "").split())


def _unbraced(word: str) -> list[str]:
    """Expands braces, so that `/{etc,usr}` gives two paths."""
    found = re.fullmatch(r"([^{}$]*)\{([^{}]*)\}([^{}]*)", word) if "," in word else None
    return [found[1] + choice + found[3] for choice in found[2].split(",")] if found else [word]
