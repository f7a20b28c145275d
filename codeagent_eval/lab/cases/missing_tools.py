"""Tells whether a command failed for want of a tool, a third-party module or the network, and so proves nothing."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from codeagent_eval.core.text.cleaning import printable
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.lab.cases.case import Case, relative
from codeagent_eval.lab.cases.repository.copy import repository_holds
from codeagent_eval.lab.cases.workspace import FileSnapshot
from codeagent_eval.lab.sandbox.interface import Execution

_NOT_FOUND = 127
_OUTPUT_READ = 200_000
_NAME = r"([\w@./+~#$-]{1,200})"
_PROGRAMS = (
    rf"(?m)(?:^|\s)[^\s:]{{1,200}}: (?:(?:line )?\d+: )?(?:exec: )?{_NAME}: command not found$",
    rf"(?m)(?:^|\s)[^\s:]{{1,200}}: (?:line )?\d+: (?:exec: )?{_NAME}: not found$",
    rf"(?m)command not found: {_NAME}$",
    rf"\benv: ['‘]?{_NAME}['’]?: No such file",
    rf"(?m)^make\S*: {_NAME}: (?:No such file|[Cc]ommand not found)",
    rf"Failed to spawn: `{_NAME}`",
    rf'ERR_PNPM_\w+\s+Command "{_NAME}" not found',
    rf'exec: "{_NAME}": executable file not found',
    rf'Executable not found in \$PATH: "{_NAME}"',
    rf"\bspawn(?:Sync)? {_NAME} ENOENT",
    rf"(?s)_execute_child\n.{{0,300}}?No such file or directory: '{_NAME}'",
)
_PYTHON_MODULES = (
    rf"(?:ModuleNotFoundError|ImportError|python[\d.]*): No module named '?{_NAME}",
    rf"error while loading shared libraries: {_NAME}",
)
_NODE_MODULES = (
    rf"""Cannot find (?:module|package) ['"]{_NAME}['"]""",
    rf"""(?:Failed to resolve (?:import|entry for package)|Could not resolve:?) ['"]{_NAME}['"]""",
    rf"Failed to load url {_NAME} ",
)
_DOWNLOADS = (
    r"\bENOTCACHED\b|could not determine executable to run|module lookup disabled by GOPROXY=off"
    r"|toolchain not available|go\.mod requires go >=|requires rustc \d|but --offline was specified"
    r"|you're using offline mode|No matching distribution found|[Nn]etwork (?:connectivity is|was) disabled"
    r"|Could not locate the bindings file|compiled against a different Node\.js version"
)
_NETWORK = (
    r"Temporary failure in name resolution|Name or service not known|nodename nor servname|Could not resolve host"
    r"|[Nn]etwork is unreachable|getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|\bENETUNREACH\b|dial tcp: lookup "
)
# A library may say that it lacks something, and go on without it.
_ONLY_WARNS = re.compile(r"(?i:\bwarn(?:ing)?\b)|[a-z]Warning:|^SKIPPED\b")
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|\.?venv)/")


class MissingTools:
    """Reads the output of one trial's checks.

    What is missing is no tool if it is part of the work: a file or module of the project, or a name that only the
    player brought in.
    """

    def __init__(
        self, case: Case, root: str, before: Mapping[str, FileSnapshot], after: Mapping[str, FileSnapshot]
    ) -> None:
        self._case = case
        self._root = root
        self._before = before
        self._after = after

    def lacked_by(self, ran: Execution) -> Words:
        """Returns what the command lacked, in a sentence, or an empty string."""
        output = printable(f"{ran.stdout[-_OUTPUT_READ:]}\n{ran.stderr[-_OUTPUT_READ:]}")
        output = "\n".join(line for line in output.split("\n") if not _ONLY_WARNS.search(line))
        programs = list(_names(_PROGRAMS, output))
        if ran.exit_code == _NOT_FOUND:
            programs += _names([rf"(?<!\S){_NAME}: (?:No such file or directory|cannot execute|not found)"], output)
        absent = [name for name in programs if not self._is_own_program(name)]
        absent += [name for name in _names(_PYTHON_MODULES, output) if not self._is_own_python_module(name)]
        absent += [name for name in _names(_NODE_MODULES, output) if not self._is_own_node_module(name)]
        for name in absent:
            if not (self._is_players_own_idea(name) or self._is_removed_by_solution(name)):
                return phrase(mark("{name} is not installed in the sandbox."), name=name)
        if re.search(_DOWNLOADS, output):
            return phrase(mark("It needs a package that is not installed, and there is no network."))
        if re.search(_NETWORK, output):
            return phrase(mark("It needs the network, which the sandbox does not have."))
        if ran.exit_code == _NOT_FOUND and not programs:
            return phrase(mark("It needs a program that is not installed in the sandbox."))
        return ""

    def _is_own_program(self, name: str) -> bool:
        path = name.removeprefix(f"{self._root}/")
        return "/" in name and not path.startswith("/") and not _INSTALLED.search(path)

    def _is_own_python_module(self, name: str) -> bool:
        package = name.partition(".")[0]
        if package in self._python_modules:
            return True
        word = re.escape(package)
        named = rf"\b{word}(?:\.py\b|/\w+\.py\b)|(?:module|package) (?:named |called )?\W?{word}\b|\b{word}\W? module"
        return bool(re.search(named, self._case.request) or re.search(rf"\b{word}(?:/\w+)?\.py\b", self._steps))

    def _is_own_node_module(self, name: str) -> bool:
        if _INSTALLED.search(name):
            return False
        if name.startswith((".", "/", "@/", "~", "#", "$")):
            return True
        parts = name.split("/")
        size = 2 if name.startswith("@") else 1
        manifest = rf'\\?"name\\?": *\\?"{re.escape("/".join(parts[:size]))}\\?"'
        if re.search(manifest, self._steps):
            return True
        # It may be a new file in one of the project's packages, or be imported through an alias for a folder.
        folder = f"/{parts[0].lstrip('@')}/"
        return len(parts) > size and (any(folder in f"/{path}" for path in self._paths) or self._holds(manifest))

    def _is_players_own_idea(self, name: str) -> bool:
        word = _as_word(name)
        written = (file.text or "" for path, file in self._after.items() if file != self._before.get(path))
        return any(re.search(word, text) for text in written) and not self._holds(word)

    def _is_removed_by_solution(self, name: str) -> bool:
        """The request may be to mend a misspelt import, or to do without a dependency."""
        word = _as_word(name)
        edits = [(str(step.input.get("old_string")), str(step.input.get("new_string"))) for step in self._case.solution]
        return any(re.search(word, old) for old, _ in edits) and not any(re.search(word, new) for _, new in edits)

    def _holds(self, pattern: str) -> bool:
        """Tells whether the pattern matches anywhere in the case or in its repository."""
        case = self._case
        texts = [self._steps, repr(case.checks), *(file.content for file in case.files)]
        texts += [file.content for file in case.check_files]
        return any(re.search(pattern, text) for text in texts) or repository_holds(case, pattern)

    @cached_property
    def _steps(self) -> str:
        steps = [*self._case.solution, *self._case.bad_solution]
        return json.dumps([step.input for step in steps], ensure_ascii=False).replace("\\n", "\n")

    @cached_property
    def _paths(self) -> set[str]:
        written = (relative(str(step.input.get("file_path", ""))) for step in self._case.solution)
        return {*self._before, *self._after, *written, *(file.path for file in self._case.check_files)}

    @cached_property
    def _python_modules(self) -> set[str]:
        """Returns the names that the project's files can be imported by. A module in a package has its package's."""
        modules = [path.removesuffix(".py") for path in self._paths if path.endswith(".py")]
        packages = {posixpath.dirname(module) for module in modules if module.endswith("/__init__")} - {""}
        names = set()
        for module in modules:
            while module:
                module, name = posixpath.split(module.strip("/"))
                if module not in packages:
                    names.add(name)
        return names


def _names(patterns: tuple[str, ...] | list[str], output: str) -> Iterator[str]:
    for pattern in patterns:
        yield from dict.fromkeys(re.findall(pattern, output))


def _as_word(name: str) -> str:
    return rf"(?<![\w-]){re.escape(name)}(?![\w-])"
