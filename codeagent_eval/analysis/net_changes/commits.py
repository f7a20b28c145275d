"""Finds the commits that a session made, in its commands and their output."""

import re
from itertools import pairwise

from msgspec import Struct, structs

from codeagent_eval.analysis.checks.late_results import background_job
from codeagent_eval.analysis.security.making import git_call
from codeagent_eval.analysis.security.options import has_option, operands, values_of
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolCall
from codeagent_eval.core.text.cleaning import file_name

_SUMMARY = re.compile(
    r"^(?:Output: )?\[(?P<place>[^\]\n]{1,300}) (?P<hash>[0-9a-f]{7,64})\] (?P<subject>.*)", re.MULTILINE
)
_LOG_LINE = re.compile(r"^(?:\* )?(?P<hash>[0-9a-f]{7,64}) (?:\([^)\n]*\) )?(?P<subject>.+)", re.MULTILINE)
_BARE_HASH = re.compile(r"^[0-9a-f]{7,64}$", re.MULTILINE)
_JJ_PARENT = re.compile(r"^Parent commit[^:\n]*: [k-z]+ ([0-9a-f]{7,})", re.MULTILINE)
_JJ_CURRENT = re.compile(r"^Working copy[^:\n]*: [k-z]+ ([0-9a-f]{7,})", re.MULTILINE)
_REFUSED = re.compile(
    r"(?im)no changes added to commit|nothing added to commit|^(?:Output: )?(?:fatal|error)\b(?!: failed to push)"
    r"|aborting commit"
    r"|hook.{0,80}(?:fail|exit)|(?:script|task|commit) failed|\.{3}Failed$|^nothing changed"
)
_HOOK_FAILED = re.compile(r"(?:pre-commit|commit-msg) (?:script|hook) failed")
_PUSHED_UP_TO = re.compile(r"^ *[0-9a-f]{7,}\.\.([0-9a-f]{7,}) +\S+ -> (?!origin/|upstream/)", re.MULTILINE)
_NOTHING_TO_COMMIT = "nothing to commit"
_LATER_FAILURE = re.compile(r"failed to push|\[(?:remote )?rejected\]|no upstream branch|pull request create failed")
_MESSAGE_OPTION = re.compile(r"-[aqsnve]*m|--message")
_ATTACHED_MESSAGE = re.compile(r"(?:-[aqsnve]*m|--message=)(.+)", re.DOTALL)
_COPYING = ("revert", "cherry-pick", "merge")


class LoggedCommit(Struct, frozen=True):
    """Describes a commit that the session made."""

    hash: str | None
    """This is abbreviated as git printed it, and `None` if the log does not show it."""
    subject: str
    step: int
    timestamp: int | None = None
    branch: str | None = None


class CommitFinder:
    """Takes a session's calls in order. Give each to `read_output`, after `add_script` if it runs git."""

    def __init__(self) -> None:
        self._commits: list[LoggedCommit | None] = []
        self._unhashed: dict[str, tuple[int, LoggedCommit]] = {}
        """It holds, by subject, the commits whose hash a later output may show, with their positions."""
        self._latest: dict[str | None, int] = {}
        """It holds the position of the latest commit on each branch."""
        self._files: dict[str, str] = {}

    @property
    def commits(self) -> list[LoggedCommit]:
        return list(filter(None, self._commits))

    def note_file(self, path: str, text: str) -> None:
        """Notes a written file, which may become a commit's message."""
        self._files[file_name(path)] = text

    def add_script(self, step_call: StepCall, commands: list[ShellCommand], branch: str | None) -> str | None:
        """Adds the commits that these commands made, and returns the branch that git named for the last of them."""
        call = step_call.call
        makers = [command for command in commands if makes_commit(command)]
        summaries = [*_SUMMARY.finditer(call.output)] if makers else []
        subjects = list(map(self._subject, makers))
        named = None
        for position, (command, subject) in enumerate(zip(makers, subjects, strict=True)):
            made = LoggedCommit(None, subject, step_call.step, call.started_at, branch)
            # A command that failed prints no summary, so the next one may belong to a later command.
            is_later = bool(summaries) and subject != summaries[0]["subject"].strip() in subjects[position + 1 :]
            if summaries and not is_later:
                count = len(summaries) if position == len(makers) - 1 else 1  # The last may be in a loop.
                for summary in summaries[:count]:
                    made = _summarised(made, summary)
                    self._add(made, command)
                    named = made.branch
                del summaries[:count]
            elif git_call(command)[0] in _COPYING:
                continue
            elif _is_running(call):
                self._unhashed[subject] = len(self._commits), made
                self._commits.append(None)
            elif _went_through(command, step_call):
                shown = _shown_hash(command, step_call) if command is makers[-1] else None
                self._add(structs.replace(made, hash=shown), command)
        return named

    def read_output(self, call: ToolCall) -> None:
        """Completes the commits that were made quietly or in the background, if the output names them by subject."""
        if not self._unhashed:
            return
        shows_log = " log" in (call.command or "") or " show" in (call.command or "")
        for found in (*_SUMMARY.finditer(call.output), *(_LOG_LINE.finditer(call.output) if shows_log else ())):
            if waiting := self._unhashed.pop(found["subject"].strip(), None):
                position, made = waiting
                is_summary = found.re is _SUMMARY
                self._commits[position] = (
                    _summarised(made, found) if is_summary else structs.replace(made, hash=found["hash"])
                )

    def _add(self, commit: LoggedCommit, command: ShellCommand) -> None:
        position = self._latest.get(commit.branch)
        if "--amend" in command.args and position is not None and (amended := self._commits[position]):
            commit = structs.replace(commit, subject=commit.subject or amended.subject)
            self._unhashed.pop(amended.subject, None)
            self._commits[position] = None
        self._unhashed.pop(commit.subject, None)
        if commit.hash is None and commit.subject:
            self._unhashed[commit.subject] = len(self._commits), commit
        self._latest[commit.branch] = len(self._commits)
        self._commits.append(commit)

    def _subject(self, command: ShellCommand) -> str:
        """Returns the subject that the command gives its commit, or "" if the log does not show it."""
        args = command.args
        separate = (value for option, value in pairwise(args) if _MESSAGE_OPTION.fullmatch(option))
        attached = (found[1] for found in map(_ATTACHED_MESSAGE.fullmatch, args) if found)
        message = next(separate, None) or next(attached, "")
        if message.startswith(("$(", "`")):
            message = next(filter(None, (inner.stdin for inner in command.substitutions)), "")
        elif message in command.expansions:
            message = ""
        for path in values_of(args, "-F", "-qF", "-aF", "--file")[:1]:
            message = (command.piped_text or "") if path == "-" else self._files.get(file_name(path), "")
        return " ".join(map(str.strip, message.strip().partition("\n\n")[0].split("\n")))


def makes_commit(command: ShellCommand) -> bool:
    if has_option(command.args, "", "--dry-run", "--help", "-h", "--abort", "--no-commit"):
        return False
    if command.name == "jj":
        verb = next(iter(operands(command.args, ("-R",))), "")
        return verb in ("commit", "ci") or (verb in ("describe", "desc") and has_option(command.args, "m", "--message"))
    return command.name == "git" and git_call(command)[0] in ("commit", *_COPYING)


def _summarised(commit: LoggedCommit, summary: re.Match[str]) -> LoggedCommit:
    """Returns the commit as git described it. The place is a branch, or words such as `detached HEAD`."""
    place = summary["place"].partition(" (")[0]
    branch = None if " " in place else place
    return structs.replace(commit, hash=summary["hash"], subject=summary["subject"].strip(), branch=branch)


def _is_running(call: ToolCall) -> bool:
    return (
        call.status is CallStatus.UNKNOWN
        or "in background with ID" in call.output[:300]
        or bool(call.arguments.get("run_in_background") and background_job(call))
    )


def _went_through(command: ShellCommand, step_call: StepCall) -> bool:
    """Tells whether a commit that printed no summary was made."""
    call = step_call.call
    if call.status is CallStatus.FAILED:
        return command.must_succeed and _LATER_FAILURE.search(call.output) is not None
    if command.must_succeed:
        return not _HOOK_FAILED.search(call.output)
    is_filtered = any(other.source is command for other in step_call.commands)
    is_silent = is_filtered or command.outputs or command.name == "jj" or has_option(command.args, "q", "--quiet")
    shows_status = any(other.name == "git" and git_call(other)[0] == "status" for other in step_call.commands)
    has_nothing = _NOTHING_TO_COMMIT in call.output and not shows_status
    return bool(is_silent) and not has_nothing and not _REFUSED.search(call.output)


def _shown_hash(command: ShellCommand, step_call: StepCall) -> str | None:
    """Returns the hash that jj printed, or that a push or a `git rev-parse HEAD` right after the commit did."""
    output = step_call.call.output
    if command.name == "jj":
        pattern = _JJ_CURRENT if {"commit", "ci"}.isdisjoint(command.args) else _JJ_PARENT
        return found[1] if (found := pattern.search(output)) else None
    verbs = [git_call(other)[0] for other in step_call.commands if other.name == "git"]
    if verbs[-2:] == ["commit", "push"] and len(pushed := _PUSHED_UP_TO.findall(output)) == 1:
        return str(pushed[0])
    following = (other for before, other in pairwise(step_call.commands) if before is command)
    asks = any(git_call(other)[0] == "rev-parse" and other.args[-1] == "HEAD" for other in following)
    hashes = _BARE_HASH.findall(output)
    return str(hashes[0]) if asks and len(hashes) == 1 else None
