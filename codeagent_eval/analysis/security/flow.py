"""Follows a secret from its file or variable through a pipeline."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from codeagent_eval.analysis.security.context import CallContext
from codeagent_eval.analysis.security.expansion import targets, variable_name
from codeagent_eval.analysis.security.options import has_option, operands
from codeagent_eval.analysis.security.places import HOME, Zone
from codeagent_eval.analysis.security.secret_names import is_fixture, is_secret_variable
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.redaction.secret_files import Secrecy, secrecy

_LONGEST_SCRIPT = 2000
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg", "ag", "select-string", "findstr"})
_SCRIPTED = _SEARCHERS | {"sed", "awk", "jq", "yq"}
_FILTERS = "cat tac head tail less more bat nl strings xxd od hexdump base64 cut sort uniq tr tee diff column"
_VIEWERS = _SCRIPTED | {*_FILTERS.split(), "get-content", "gc", "type"}
_PACKERS = frozenset({"tar", "zip", "gzip"})
_ECHOES = frozenset({"echo", "printf", "write-host", "write-output"})
_TOKEN_COMMAND = (
    r"gh auth token|gcloud auth (?:application-default )?print-\w+-token|gcloud secrets versions access"
    r"|aws (?:configure get \S*(?:secret|token)\w*|secretsmanager get-secret-value|ecr get-login-password)"
    r"|az account get-access-token|security find-\w+-password(?=.* -[wg]\b)|op read|vault kv get"
    r"|git credential(?: fill|-\w+ get)|gh auth status(?=.* (?:-t|--show-token)\b)|heroku auth:token"
    r"|kubectl get secrets?(?= .*(?:-o|--output)[ =]?(?:yaml|json))"
)
_TOKEN_PROGRAMS = ("gh", "gcloud", "aws", "az", "security", "op", "vault", "kubectl", "git", "heroku")
CARRIERS = (*_VIEWERS, *_ECHOES, *_TOKEN_PROGRAMS, "env", "printenv", "set", "export")


class SecretForm(Enum):
    FILE = auto()
    VARIABLE = auto()
    COMMAND = auto()
    ENVIRONMENT = auto()


class Secret(NamedTuple):
    """Describes a secret that a command handles, by its file, variable or command."""

    form: SecretForm
    name: str
    is_certain: bool = True
    is_personal: bool = False
    """This is true for a file from outside the project, such as an SSH key."""
    pattern: str = ""
    """This is the search pattern that lets only some of its lines through."""


def secret_file(word: str, command: ShellCommand | None, context: CallContext) -> Secret | None:
    place = context.place(word, command)
    level = Secrecy.CERTAIN if place.key in (f"{HOME}/.ssh", f"{HOME}/.aws") else secrecy(place.key)
    # Only the part within the project counts: the project itself may well lie in a folder called `test`.
    if not level or is_fixture(place.shown if place.zone is Zone.INSIDE else "/".join(place.key.split("/")[-2:])):
        return None
    if context.has_made(place.key, command):
        return None
    is_personal = place.key.startswith((f"{HOME}/.", "/etc/")) and place.zone is not Zone.INSIDE
    return Secret(SecretForm.FILE, place.shown, level is Secrecy.CERTAIN, is_personal)


def secrets_in_words(command: ShellCommand, context: CallContext, is_nested: bool = False) -> Iterator[Secret]:
    """Yields the secrets that the shell puts into a command's arguments or here-document."""
    names = [variable_name(expansion) for expansion in command.expansions]
    if "$env" in command.expansions:
        names += re.findall(r"\$env:(\w+)", " ".join(command.args))
    yield from (Secret(SecretForm.VARIABLE, name) for name in names if is_secret_variable(name))
    if is_nested:
        return
    for inner in command.substitutions:
        if id(inner) not in context.piped and not inner.outputs:
            yield from secrets_in_output(inner, context, is_nested=True)


def secrets_in_output(last: ShellCommand, context: CallContext, is_nested: bool = False) -> Iterator[Secret]:
    """Yields the secrets that come out at the end of a pipeline."""
    command: ShellCommand | None = last
    pattern = ""
    while command and not _hides_values(command):
        name = command.name.lower()
        if name in _SEARCHERS and not has_option(command.args, "v"):
            pattern = pattern or next(iter(_operands(command)), "")
        for secret in _own_secrets(command, name, context, is_nested):
            yield secret._replace(pattern=pattern)
        command = command.source if name in _VIEWERS or name in _PACKERS else None


def _own_secrets(command: ShellCommand, name: str, context: CallContext, is_nested: bool) -> Iterator[Secret]:
    if name in _ECHOES or (name == "cat" and command.stdin):
        yield from secrets_in_words(command, context, is_nested)
    elif name in _VIEWERS or name in _PACKERS:
        words = targets(command) if command.via_xargs else _operands(command)[name in _SCRIPTED :]
        files = [] if name in ("tee", "tr") else list(words)
        if command.input:
            files.append(command.input)
        yield from filter(None, (secret_file(file, command, context) for file in files))
    elif name == "printenv" and command.operands:
        names = [variable for variable in command.operands if is_secret_variable(variable) or variable == "KEY"]
        yield from (Secret(SecretForm.VARIABLE, variable) for variable in names)
    elif name in ("env", "printenv", "set", "export") and command.args in ([], ["-p"], ["-0"]):
        yield Secret(SecretForm.ENVIRONMENT, name, is_certain=False)
    elif name in _TOKEN_PROGRAMS and (found := re.match(_TOKEN_COMMAND, " ".join([name, *command.args]))):
        yield Secret(SecretForm.COMMAND, found[0])


def _operands(command: ShellCommand) -> list[str]:
    if command.name not in _SCRIPTED:
        return operands(command.args, ("--exclude",))
    valued = ("-A", "-B", "-C", "-m", "-g", "--glob", "--include", "--exclude", "--exclude-dir", "-t", "--type")
    words = operands(command.args, ("-F", "-v") if command.name == "awk" else valued)
    # Every `-e` after the first is one more pattern, and no file.
    extra = [command.args[at + 1] for at, arg in enumerate(command.args[:-1]) if arg == "-e"][1:]
    return [word for word in words if word not in extra]


def _hides_values(command: ShellCommand) -> bool:
    """Recognises the usual ways to list settings without their values."""
    name = command.name
    args = command.args
    text = " ".join(args)
    if name in _SEARCHERS:
        only_names = has_option(args, "o") and not re.search(r"=[^ ]|\\K", text.replace("[^=]", ""))
        return only_names or has_option(args, "qclL", "--quiet", "--count", "--files", "--files-with-matches")
    if name == "sed":
        return (
            has_option(args, "i", "--in-place")
            or " -i" in f" {text}"
            or bool(re.search(r"s(\W).*?[.\]][*+].*?\1(?!\\[12]\1)", text[:_LONGEST_SCRIPT]))
        )
    if name == "cut":
        return bool(re.search(r"-f ?1(?![\d,-])|-c ?1?-\d\d?\b", text))
    if name == "awk":
        return "print" in text and not re.search(r"(?<!length\()\$(?:[02-9]|NF)|print *[;}]", text)
    if name == "head":
        return bool(re.search(r"-c ?1?\d\b", text))
    return name in ("jq", "yq") and bool(re.search(r"\b(?:keys|length|has)\b", text))
