"""Runs git so that it takes no lock, fetches nothing and starts no program that a repository's configuration names.

Callers must keep to commands that only read objects and references. Those that look at the working tree or print
patches, such as `status` and `diff`, can run filters.
"""

import os
import subprocess
from pathlib import Path

from codeagent_eval.core.base.programs import find_program, is_missing_developer_tool
from codeagent_eval.core.model.changes import UnknownCause

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_PATIENCE_SECONDS = 120
_SETTINGS = (
    "core.deltaBaseCacheLimit=16m",  # By default each git may keep 96 MB, and several run at once.
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # An older git ignores the variable above. With no protocol allowed, its fetch ends before it starts any program.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    # These outrank the trace files that a user's configuration may name.
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}


class GitError(Exception):
    """Says that a repository could not be read, and why."""

    def __init__(self, cause: UnknownCause, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail


def git_command(folder: str | Path, *arguments: str) -> list[str]:
    """Returns the command line that runs git in a folder. Start it with `git_environment`."""
    program = find_program("git")
    if program is None or is_missing_developer_tool(program):
        raise GitError(UnknownCause.NO_GIT)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    return [str(program), "--no-pager", "--no-replace-objects", *settings, "-C", str(folder), *arguments]


def git_environment() -> dict[str, str]:
    """Returns our variables without git's own, since one such as `GIT_DIR` would name another repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _VARIABLES


def run_git(folder: str | Path, *arguments: str, given: bytes = b"", fine: tuple[int, ...] = (0,)) -> bytes:
    """Returns what git prints. Raises `GitError` unless its exit code is one of the `fine` ones."""
    try:
        done = subprocess.run(
            git_command(folder, *arguments),
            input=given,
            capture_output=True,
            env=git_environment(),
            timeout=_PATIENCE_SECONDS,
            creationflags=NO_WINDOW,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(UnknownCause.DAMAGED, str(error)) from error
    if done.returncode not in fine:
        complaint = done.stderr.decode(errors="replace").strip()
        raise GitError(_cause_of(complaint), complaint)
    return done.stdout


def _cause_of(complaint: str) -> UnknownCause:
    if "dubious ownership" in complaint:
        return UnknownCause.OTHER_OWNER
    if "lazy fetching" in complaint or "promisor remote" in complaint:
        return UnknownCause.PARTIAL
    return UnknownCause.DAMAGED
