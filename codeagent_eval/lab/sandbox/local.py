"""Defines the base class of the backends on this machine, and the backend that confines nothing."""

import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.formatting import join_sentences, listed
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import (
    CHECKS,
    NO_MOUNTS,
    Health,
    Language,
    Mounts,
    Program,
    SandboxError,
    cannot_lend,
)
from codeagent_eval.lab.sandbox.process_link import ProcessLink
from codeagent_eval.lab.sandbox.runtimes import SYSTEM_PATH, Runtimes
from codeagent_eval.lab.sandbox.self_check import self_check
from codeagent_eval.lab.sandbox.supervised import ENVIRONMENT, SHELLS, Supervised, new_root, python_arguments

_PRINT_VERSION = {
    Language.JAVASCRIPT: "console.log(process.versions.node)",
    Language.SHELL: 'echo "${BASH_VERSION:+ba}sh ${BASH_VERSION%%(*}"',
}


@dataclass
class _SelfCheckResult:
    problem: str = ""
    checks: dict[str, bool] = field(default_factory=dict)
    versions: dict[Language, str] = field(default_factory=dict)


# A pass holds for the life of the process. A failure is tried again, as the user may have put it right.
_passed: dict[object, _SelfCheckResult] = {}
_checking = threading.Lock()


class LocalBackend:
    """Starts sandboxes as child processes, once a self-check has passed. A subclass gives `missing` and `wrapper`."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    confines: ClassVar[bool] = True
    reusable: bool = False
    parent_of_root: ClassVar[str | None] = None

    def __init__(self, runtimes: Runtimes | None = None, launcher: str | None = None) -> None:
        self.runtimes = runtimes or Runtimes.find()
        self.launcher = launcher

    def missing(self) -> str:
        """Returns what to install, if something is known to be missing without trying."""
        raise NotImplementedError

    def wrapper(self, root: str, mounts: Mounts) -> list[str | bytes]:
        """Returns the command that goes before Python's."""
        raise NotImplementedError

    def system_path(self) -> list[str]:
        """Returns the folders of the system's programs, in the order in which they are searched."""
        return list(SYSTEM_PATH)

    def remedy(self, failure: str) -> str:
        return ""

    def problem(self) -> str:
        """Returns why the backend cannot be used, or an empty string."""
        return self._checked().problem

    def create(self, cancel: CancelToken, mounts: Mounts = NO_MOUNTS) -> Supervised:
        if problem := self.problem():
            raise SandboxError(problem)
        return self._start(cancel, mounts)

    def runs(self, language: Language) -> bool:
        return language in self._versions([language])

    def health(self) -> Health:
        result = self._checked()
        return Health(
            backend=self.name,
            name=tr(self.title),
            available=not result.problem,
            confines=self.confines and not result.problem,
            detail=result.problem or tr(self.summary),
            held=dict(result.checks),
            runtimes={} if result.problem else self._versions(list(Language)),
        )

    def _start(self, cancel: CancelToken, mounts: Mounts = NO_MOUNTS) -> Supervised:
        python = self.runtimes.python
        node = self.runtimes.node
        if python is None:
            raise SandboxError(tr("Install Python 3.8 or later, so that python3 is on the PATH."))
        root = new_root(str(absolute(self.parent_of_root or tempfile.gettempdir())))
        command = [*self.wrapper(root, mounts), str(python.executable), *python_arguments()]
        link = ProcessLink(command, ENVIRONMENT | {"PATH": self.runtimes.search_path(self.system_path())}, root)
        commands = {Language.SHELL: SHELLS, Language.JAVASCRIPT: [str(node.executable)] if node else []}
        return Supervised(self.name, link, root, confines=self.confines, reusable=self.reusable).start(commands, cancel)

    def _checked(self) -> _SelfCheckResult:
        key = self.name, self.launcher, self.runtimes
        with _checking:
            if missing := self.missing():
                return _SelfCheckResult(missing)
            result = _passed.get(key) or self._run_self_check()
            if not result.problem:
                _passed[key] = result
            return result

    def _run_self_check(self) -> _SelfCheckResult:
        try:
            sandbox = self._start(CancelToken())
            try:
                checks = self_check(sandbox) if self.confines else {}
            finally:
                sandbox.destroy()
        except (SandboxError, OSError) as error:
            problem = tr("{name} does not work here. {error}", name=tr(self.title), error=error)
            return _SelfCheckResult(
                join_sentences(problem if problem.endswith((".", "。")) else f"{problem}.", self.remedy(str(error)))
            )
        if failed := [tr(CHECKS[key]) for key, held in checks.items() if not held]:
            message = tr("{name} does not confine programs here, so it is not used. Checks that failed: {failed}.")
            problem = message.format(name=tr(self.title), failed=listed(failed))
            return _SelfCheckResult(join_sentences(problem, tr("Reinstall it, or choose E2B.")), checks)
        return _SelfCheckResult("", checks, {Language.PYTHON: sandbox.python_version})

    def _versions(self, languages: list[Language]) -> dict[Language, str]:
        """Returns the versions of the runtimes. It asks inside a sandbox, which also shows that each works there."""
        result = self._checked()
        unknown = [language for language in languages if language not in result.versions]
        if unknown and not result.problem:
            with suppress(SandboxError):
                sandbox = self._start(CancelToken())
                for language in unknown:
                    with suppress(SandboxError):
                        ran = sandbox.execute(
                            Program(language=language, source=_PRINT_VERSION[language]), CancelToken()
                        )
                        result.versions[language] = ran.stdout.strip() if ran.exit_code == 0 else ""
                sandbox.destroy()
        return {language: version for language in languages if (version := result.versions.get(language))}


class Unconfined(LocalBackend):
    name = "unconfined"
    title = mark("No sandbox")
    summary = mark("Programs keep to their limits, but can read, change and send anything that you can.")
    confines = False
    reusable = sys.platform == "linux"

    def missing(self) -> str:
        if sys.platform in ("linux", "darwin"):
            return ""
        return tr("Programs cannot be run on this system. Choose E2B, or run the app in WSL 2 with bubblewrap.")

    def wrapper(self, root: str, mounts: Mounts) -> list[str | bytes]:
        if mounts.read_only:
            raise cannot_lend()
        return []
