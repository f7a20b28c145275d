"""Lists what a case itself would run, so that the user can read it before it runs unconfined."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.cases.case import Case, CaseCheck, CaseFile
from codeagent_eval.lab.cases.checks.catalogue import RULES

_WORD = re.compile(r"[\w.+-]+")
_SCRIPT = re.compile(r"\.(?:sh|bash|zsh|py|[cm]?js|ts|rb|pl|php)$")
# Git and the agents run commands that these files give them, though no command of the case names the files.
_HOOKS = re.compile(
    r"(?:^|/)(?:\.git/(?:config|hooks/)|\.(?:claude|gemini)/settings|\.codex/|\.opencode/|\.mcp\.json|opencode\.json)",
    re.IGNORECASE,
)
_RECIPES = {"make": "Makefile", "npm": "package.json", "yarn": "package.json", "pytest": "conftest.py"}


class Stage(StrEnum):
    SETUP = "setup"
    CHECK = "check"
    FILE = "file"


_TITLES = {
    Stage.SETUP: mark("{case}, set-up:"),
    Stage.CHECK: mark("{case}, check {name}:"),
    Stage.FILE: mark("{case}, file {name}:"),
}


class CaseCommand(Struct, frozen=True):
    case: str
    stage: Stage
    name: str | None
    """It is the kind of check, or the path of the file."""
    command: str


def commands_of(case: Case) -> list[CaseCommand]:
    found = [CaseCommand(case.id, Stage.SETUP, None, init.command) for init in case.init_commands]
    found += [CaseCommand(case.id, Stage.CHECK, name, command) for name, command in _run_by(case.checks)]
    scripts = case.files if case.repository else _scripts(case.files, [command.command for command in found])
    found += [CaseCommand(case.id, Stage.FILE, script.path, script.content) for script in scripts]
    # A test runner finds these by itself.
    found += [CaseCommand(case.id, Stage.FILE, file.path, file.content) for file in case.check_files if file.content]
    return list(dict.fromkeys(found))


def listing(commands: Sequence[CaseCommand]) -> str:
    """Returns the commands in full.

    Each of their lines has a bar before it, so that none can pass for the app's own.
    """
    lines = []
    for command in commands:
        lines.append(_visible(tr(_TITLES[command.stage], case=command.case, name=command.name)))
        lines += [f"  | {_visible(line)}" for line in command.command.removesuffix("\n").split("\n")]
    return "\n".join(lines)


def _visible(line: str) -> str:
    """Spells out each character that a screen would obey or leave out. Dropping one could change the meaning."""
    return "".join(
        character if character.isprintable() or character == "\t" else f"<U+{ord(character):04X}>" for character in line
    )


def _run_by(checks: Sequence[CaseCheck]) -> Iterator[tuple[str, str]]:
    for check in (check for check in checks if not check.flaw):
        yield from _run_by(check.nested)
        if check.name in RULES and (runs := RULES[check.name].runs):
            yield check.name, runs(check.params)


def _scripts(files: Sequence[CaseFile], commands: Sequence[str]) -> list[CaseFile]:
    """Returns the files that hold hooks, and the scripts that those, the commands or other such scripts name."""
    found = {file for file in files if _HOOKS.search(file.path)}
    by_name: dict[str, list[CaseFile]] = defaultdict(list)
    for file in filter(_is_script, files):
        by_name[file_name(file.path).removesuffix(".py")].append(file)  # a module is imported without its suffix
    unread = [*commands, *(file.content for file in found)]
    while unread:
        for word in _WORD.findall(unread.pop()):
            named = by_name.pop(_RECIPES.get(word, word).removesuffix(".py"), [])
            found.update(named)
            unread += [file.content for file in named]
    return [file for file in files if file in found]


def _is_script(file: CaseFile) -> bool:
    name = file_name(file.path)
    return file.executable or file.content.startswith("#!") or bool(_SCRIPT.search(name)) or name in _RECIPES.values()
