"""Finds the branch, commits, pushes and pull requests that a session's log shows."""

import json
import re
from contextlib import suppress

from msgspec import Struct, structs

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.commits import CommitFinder, LoggedCommit
from codeagent_eval.analysis.net_changes.publishing import PULL_REQUEST, PullRequestFinder, pushes_of
from codeagent_eval.analysis.net_changes.scripts import call_folder, command_folder, filled_commands
from codeagent_eval.analysis.net_changes.work import calls_in_order, replay
from codeagent_eval.analysis.security.making import git_call
from codeagent_eval.analysis.security.options import values_of
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.changes import Push
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import printable

__all__ = ["GitActivity", "LoggedCommit", "git_activity"]

_RELEVANT = re.compile(r"\b(?:git|jj|gh|glab)\b")
_CURRENT_BRANCH = re.compile(
    r"^(?:Output: )?(?:(?:Switched to (?:a new |and reset )?branch|Already on) '([^'\n]+)'|On branch (\S+)"
    r"|## (?!HEAD \(|No commits )([^\s.]+(?:\.[^\s.]+)*)\.\.\.\S)",
    re.MULTILINE,
)
_JSON_OUTPUT = re.compile(r'"exit_code":[^{}]{0,200}?"output": ?("(?:[^"\\]|\\.|(?!))*+")')
_HASH = re.compile(r"[0-9a-f]{7,64}")


class GitActivity(Struct, kw_only=True):
    """Holds what a session did with git."""

    branch: str | None = None
    """This is the branch of its last commit or change, and otherwise the last one that the log shows."""
    commits: list[LoggedCommit] = []
    pushes: list[Push] = []
    pull_requests: list[str] = []
    start_commit: str | None = None


def git_activity(context: DetectorContext) -> GitActivity:
    """Returns what the session and its sub-agents did with git, except in throwaway repositories.

    Whatever looks like a secret is masked in a subject. Pass it through the session's `Scrubber` too before showing it.
    """
    return context.shared(_activity)


def _activity(context: DetectorContext) -> GitActivity:
    session = context.session
    reader = _Reader(context)
    for step_call in context.shared(calls_in_order):
        reader.add(step_call)
    # A fork's log also holds the links of the session that it copied.
    linked = [] if context.requests and context.requests[0].first > 1 else session.pull_requests
    addresses = (*reader.pull_requests.addresses, *filter(PULL_REQUEST.fullmatch, linked))
    return GitActivity(
        branch=reader.work_branch or reader.branch,
        commits=[structs.replace(commit, subject=redact(commit.subject)) for commit in reader.commits.commits],
        pushes=reader.pushes,
        pull_requests=list(dict.fromkeys(addresses)),
        start_commit=session.start_commit if _HASH.fullmatch(session.start_commit or "") else None,
    )


def _unwrapped(output: str) -> str:
    """Returns a command's own output, which a script of Codex may have printed within JSON."""
    with suppress(ValueError):
        return "\n".join(map(json.loads, _JSON_OUTPUT.findall(output))) or output
    return output


class _Reader:
    """Takes a session's calls in order, and keeps track of the branch."""

    def __init__(self, context: DetectorContext) -> None:
        work = context.shared(replay)
        self._workspace = work.workspace
        self._changing_steps = {change.step for change in work.changes}
        self._logged_branch: str | None = None
        self._throwaway: set[str] = set()
        self.branch = context.session.branch
        self.work_branch: str | None = None
        self.commits = CommitFinder()
        self.pushes: list[Push] = []
        self.pull_requests = PullRequestFinder()

    def add(self, step_call: StepCall) -> None:
        call = step_call.call
        if call.branch and call.branch != self._logged_branch:  # The harness can be slow to notice a switch.
            self.branch = self._logged_branch = call.branch
        if step_call.step in self._changing_steps:
            self.work_branch = self.branch
        if call.content and call.paths:
            self.commits.note_file(call.paths[0], call.content)
        if call.command and _RELEVANT.search(call.command):
            call = structs.replace(call, output=printable(_unwrapped(call.output)))
            self._add_script(StepCall(step_call.step, call, filled_commands(step_call)))
        self.commits.read_output(call)
        self.pull_requests.read_output(call)

    def _add_script(self, step_call: StepCall) -> None:
        call = step_call.call
        for command in step_call.commands:
            if command.outputs and command.stdin:
                self.commits.note_file(command.outputs[0].path, command.stdin)
        commands = [command for command in step_call.commands if self._is_in_real_repository(command, step_call)]
        if not commands:
            return
        first_branch = self._new_branch(commands) if call.status is CallStatus.OK else None
        self.branch = first_branch or self.branch
        if branch := self.commits.add_script(step_call, commands, self.branch):
            self.branch = self.work_branch = branch
        self.pushes += pushes_of(step_call, commands, self.branch)
        self.pull_requests.add_script(call, commands)
        if shown := _CURRENT_BRANCH.findall(call.output):
            self.branch = "".join(shown[-1])

    @staticmethod
    def _new_branch(commands: list[ShellCommand]) -> str | None:
        calls = [git_call(command) for command in commands if command.name == "git"]
        made = (
            values_of(args, "-b", "-B", "-c", "-C", "-qb", "-qc")
            for verb, args in calls
            if verb in ("checkout", "switch")
        )
        return next((name for names in made for name in names if "$" not in name), None)

    def _is_in_real_repository(self, command: ShellCommand, step_call: StepCall) -> bool:
        """Tells whether this is a command of git or its hosts, and is not run in a repository made for a trial."""
        if command.name not in ("git", "jj"):
            return command.name in ("gh", "glab")
        places = self._workspace.places
        folder = command_folder(command, call_folder(step_call.call, places), places)
        location = self._workspace.locate(".", folder)
        if git_call(command)[0] == "init" and (location.is_unknown or not location.checkout):
            self._throwaway.add(folder)
        return not location.is_temporary and folder not in self._throwaway
