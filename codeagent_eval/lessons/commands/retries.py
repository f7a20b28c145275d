"""Tells whether a later command is a retry of one that failed, and what it did differently."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import NamedTuple

from codeagent_eval.core.redaction import MASK, redact
from codeagent_eval.lessons.commands.attempts import Attempt
from codeagent_eval.lessons.commands.causes import Cause, Failure, names_option
from codeagent_eval.lessons.commands.invocation import Invocation, family_of
from codeagent_eval.lessons.commands.remedy import Change, Remedy
from codeagent_eval.lessons.commands.safety import is_quotable

_CANNOT_START = (Cause.NO_PROGRAM, Cause.NO_TASK, Cause.WRONG_MANAGER)
_OF_THE_SETUP = (*_CANNOT_START, Cause.NO_DEPENDENCY, Cause.NO_PROJECT, Cause.NO_VARIABLE, Cause.UNKNOWN)
_CONVENTIONAL_SUBJECT = re.compile(r"""(?:^|["'])[a-z]+(?:\([^)\n]{1,60}\))?!?: \S""", re.M)
# These change how much is run or shown, and so mend nothing.
_NARROWS_OR_SHOWS = re.compile(
    r"-(?:v+|q|h|t|s|run|count)$|--(?:verbose|quiet|silent|help|version|list|dry-run|debug|tb|reporter|json|jq|lf|fix"
    r"|write|lib|bin|tests?|grep|only|exclude|deselect|test-?name-?pattern|nocapture|stacktrace|info|collect-only)$",
    re.I,
)
_ONLY_SHOWS = re.compile(r"DEBUG|VERBOSE|TRACE|COLOR|_LOG$|LOG_LEVEL")
_DEFAULT_BRANCHES = ("main", "master", "trunk")
_SIMILAR = 0.6

_VIEWERS = ("cat", "head", "tail", "ls", "wc", "nl")


class Retry(NamedTuple):
    """Pairs a command that failed with a later one that ran without that failure."""

    failure: Failure
    failed: Invocation
    attempt: Attempt
    worked: Invocation

    @property
    def cause(self) -> Cause:
        return self.failure.cause

    @property
    def follows_edits(self) -> bool:
        return self.attempt.edits_before > self.failure.attempt.edits_before


def remedy_in(retry: Retry) -> Remedy | None:
    """Returns what the later command did differently, if that can explain why it worked."""
    if retry.follows_edits and retry.cause in (Cause.UNKNOWN, Cause.NO_DEPENDENCY, Cause.UNFORMATTED):
        return None
    if retry.worked.only_asks and not retry.failed.only_asks:
        return None
    if retry.cause is Cause.BLOCKED:
        return _as_the_hook_asked(retry)
    is_same_job = retry.failed.is_same_job(retry.worked)
    finders = _FOR_THE_SAME_JOB if is_same_job else _FOR_ANOTHER_COMMAND
    return next(filter(None, (find(retry) for find in finders)), None)


def _as_the_hook_asked(retry: Retry) -> Remedy | None:
    """Accepts only the program that the refusal names, since any other way round a refusal is no lesson."""
    if retry.worked.command.name == retry.failed.command.name:
        return None
    is_named = re.search(rf"\b{re.escape(retry.worked.command.program)}\b", retry.failure.attempt.output)
    return _other_start(retry) if is_named else None


def _other_start(retry: Retry) -> Remedy | None:
    """Finds the same work, started by another launcher or another program."""
    failed, worked = retry.failed, retry.worked
    if retry.cause not in (*_OF_THE_SETUP, Cause.BLOCKED) or failed.start == worked.start:
        return None
    if retry.cause is Cause.UNKNOWN and failed.tool == worked.tool and failed.args != worked.args:
        return None
    if retry.cause not in (Cause.NO_PROGRAM, Cause.WRONG_MANAGER) and failed.folder != worked.folder:
        return None
    is_same_task = failed.task == worked.task or failed.purpose == worked.purpose == "install"
    is_same_tool = failed.tool == worked.tool or failed.family == worked.family == "python"
    if is_same_tool and is_same_task and failed.launcher != worked.launcher:
        if not worked.launcher:
            tried = " ".join(failed.start)
            return Remedy(Change.NO_LAUNCHER, tried, tried)
        if family_of(failed.command.name) != family_of(worked.command.name):
            launcher = re.sub(r" python[\d.]* -m$", "", worked.launcher)
            return Remedy(Change.LAUNCHER, launcher, new=launcher)
    has_same_args = bool(failed.args) and failed.args == worked.args and retry.cause is Cause.NO_PROGRAM
    if not (failed.family == worked.family and is_same_task) and not has_same_args:
        return None
    if failed.is_reader and (retry.cause is not Cause.NO_PROGRAM or failed.tool == worked.tool):
        return None
    if failed.launcher and retry.cause is not Cause.NO_PROGRAM:  # This says nothing of the launcher's other uses.
        return Remedy(Change.COMMAND, f"{failed.command.name}>{worked.command.name} {worked.tool}")
    old, new = (_program_of(each) for each in (failed, worked))
    return Remedy(Change.PROGRAM, f"{old}>{new.removeprefix('./')}", old, new) if old != new else None


def _program_of(invocation: Invocation) -> str:
    words = invocation.words
    return " ".join(words[:2] if words[1:2] in (["compose"], ["pip"]) else words[:1])


def _other_command(retry: Retry) -> Remedy | None:
    """Finds another command with the purpose of one that does not exist here."""
    failed, worked = retry.failed, retry.worked
    if retry.cause not in _CANNOT_START or failed.name == worked.name:
        return None
    is_renamed = retry.cause is Cause.NO_TASK and failed.start == worked.start and _are_alike(failed.task, worked.task)
    if is_renamed or (failed.purpose and failed.purpose == worked.purpose):
        return Remedy(Change.COMMAND, f"{failed.family} {failed.task}>{worked.family} {worked.task}")
    return None


def _are_alike(task: str, other: str) -> bool:
    shared_words = set(re.findall(r"[a-z]{3,}", task)) & set(re.findall(r"[a-z]{3,}", other))
    return bool(shared_words) or SequenceMatcher(None, task, other).ratio() > _SIMILAR


def _script_for_builtin(retry: Retry) -> Remedy | None:
    """Finds `bun run test` after `bun test`, or `vitest run` after `vitest`."""
    failed, worked = retry.failed, retry.worked
    if "run" not in failed.args and [word for word in worked.words if word != "run"] == failed.words != worked.words:
        return Remedy(Change.COMMAND, f"{failed.name}>{worked.name}")
    return None


def _without_wrapper(retry: Retry) -> Remedy | None:
    wrapper = retry.failure.subject
    if retry.cause is not Cause.NO_PROGRAM or wrapper.lower() in map(str.lower, retry.failed.words[:1]):
        return None
    written = next((word for word in retry.failure.attempt.script.split() if word == wrapper), None)
    return (
        Remedy(Change.NO_WRAPPER, written, written) if written and f"{written} " not in retry.attempt.script else None
    )


def _other_quoting(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    if retry.cause is Cause.NO_AND_OPERATOR:
        return Remedy(Change.SEMICOLON, "")
    if retry.cause is Cause.BACKTICKS:
        is_literal = "`" in retry.attempt.script and not worked.command.substitutions
        is_in_a_file = any(flag in ("--body-file", "--file", "-F") for flag in worked.flags)
        return Remedy(Change.QUOTED_BACKTICKS, "") if is_literal or is_in_a_file else None
    if retry.cause is Cause.NO_GLOB_MATCH:
        pattern = retry.failure.subject.replace("\\", "")
        value = re.escape(pattern.rpartition("=")[2])
        if any(pattern == arg.replace("\\", "") for arg in worked.args):
            return Remedy(Change.QUOTED_GLOB, "") if re.search(f"{value}['\"]", retry.attempt.script) else None
    if retry.cause is Cause.NO_PATH and failed.command.expansions and not worked.command.expansions:
        return (
            Remedy(Change.QUOTED_DOLLAR, "") if any("$" in arg and arg in worked.args for arg in failed.args) else None
        )
    return None


def _added_variable(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    names = sorted(name for name in worked.env if name not in failed.env and not _ONLY_SHOWS.search(name))
    if retry.cause is Cause.NO_VARIABLE and retry.failure.subject in names:
        names = [name for name in names if name == retry.failure.subject]
    elif retry.cause not in _OF_THE_SETUP or (retry.cause is Cause.UNKNOWN and failed.purpose != worked.purpose):
        return None
    if not names:
        return None
    settings = [f"{name}={worked.env[name]}" for name in names]
    is_shown = all(is_quotable(setting) and MASK not in redact(setting) for setting in settings)
    return Remedy(Change.VARIABLE, " ".join(names), " ".join(names), " ".join(settings if is_shown else names))


def _other_folder(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    if retry.cause not in (Cause.NO_PROJECT, Cause.NO_PATH, Cause.NO_TASK, Cause.NO_DEPENDENCY):
        return None
    if worked.folder is None or failed.folder is None or failed.folder == worked.folder:
        return None
    if retry.cause is Cause.NO_PATH:
        paths = [arg for arg in failed.args if "/" in arg and not arg.startswith(("/", "~")) and arg in worked.args]
        had_moved = retry.failure.attempt.folder != "."
        if worked.folder == "." and had_moved and (paths or failed.command.cwd):
            return Remedy(Change.ROOT, "")
        if failed.is_reader or failed.tool == "git" or failed.args != worked.args:
            return None
    if worked.folder == ".":
        return Remedy(Change.COMMAND_AT_ROOT, failed.family)
    return Remedy(Change.FOLDER, f"{failed.family} {worked.folder}", new=worked.folder)


def _other_options(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    dropped = [flag for flag in failed.flags if flag not in worked.flags]
    added = [flag for flag in worked.flags if flag not in failed.flags]
    job = f"{failed.tool} {failed.task}"
    if retry.cause is Cause.NO_OPTION:
        if failed.tool in _VIEWERS:  # Another way of looking at a file says nothing of the project.
            return None
        old = next((flag for flag in dropped if names_option(retry.failure.subject, flag)), None)
        if old and len(added) == len(dropped) == 1:
            return Remedy(Change.OTHER_OPTION, f"{job} {old}", old, added[0])
        return Remedy(Change.DROPPED_OPTION, f"{job} {old}", old) if old else None
    if retry.cause not in _OF_THE_SETUP or failed.is_reader:
        return None
    if len(dropped) == 1 and not added and not failed.purpose and _is_refused(dropped[0], retry.failure):
        return Remedy(Change.DROPPED_OPTION, f"{job} {dropped[0]}", dropped[0])
    new_words = [word for word in worked.args if word not in failed.args]
    is_only_longer = all(word in worked.args for word in failed.args)
    is_signed = failed.is_git("commit") and added == ["-s"]
    if not added or not is_only_longer or (any(map(_NARROWS_OR_SHOWS.match, added)) and not is_signed):
        return None
    if failed.tool == "git" and not is_signed and not all(flag.startswith("--") or flag == "-u" for flag in added):
        return None
    selects_a_part = any(flag in ("-p", "-m", "-F", "--filter", "--package", "--project") for flag in added)
    if (selects_a_part and retry.cause is Cause.UNKNOWN) or not new_words[0].startswith("-"):
        return None
    return Remedy(Change.ADDED_OPTION, f"{job} {' '.join(added)}", " ".join(added), " ".join(new_words))


def _is_refused(flag: str, failure: Failure) -> bool:
    name = re.escape(flag.lstrip("-"))
    refusal = rf"\b{name}\b.{{0,40}}\b(?:not (?:allowed|supported|enabled)|cannot be used|no longer)"
    return flag.startswith("--") and re.search(refusal, failure.attempt.output, re.I) is not None


def _other_arguments(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    if retry.cause is Cause.EXTRA_ARGUMENTS and len(worked.command.operands) < len(failed.command.operands):
        return Remedy(Change.FEWER_ARGUMENTS, failed.name)
    if retry.cause is Cause.NO_FIELD and "--json" in worked.args[:-1]:
        old = next(field for arg in failed.args for field in arg.split(",") if field == retry.failure.subject)
        return Remedy(Change.FIELD, f"{failed.name} {old}", old, worked.args[worked.args.index("--json") + 1])
    return None


def _as_git_asked(retry: Retry) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    if retry.cause is Cause.IGNORED_PATH:
        ignored = retry.failure.subject.strip().rstrip("/")
        named, still_named = (
            [arg for arg in each.args if f"{arg}/".startswith(f"{ignored}/")] for each in (failed, worked)
        )
        if named and not still_named and worked.is_git("add", "commit"):
            return Remedy(Change.IGNORED_PATH, named[0][: len(ignored)], named[0][: len(ignored)])
    if retry.cause is Cause.PROTECTED_BRANCH and worked.is_git("push"):
        branches = worked.command.operands[2:]
        was_default = re.search(rf"(?:heads/|-> )(?:{'|'.join(_DEFAULT_BRANCHES)})\b", retry.failure.attempt.output)
        if was_default and branches and not any(branch.endswith(_DEFAULT_BRANCHES) for branch in branches):
            return Remedy(Change.BRANCH, "")
    if retry.cause is Cause.COMMIT_MESSAGE and _CONVENTIONAL_SUBJECT.search(retry.attempt.script):
        return Remedy(Change.COMMIT_MESSAGE, "") if worked.is_git("commit") else None
    return None


_Finder = Callable[[Retry], Remedy | None]
_FOR_ANOTHER_COMMAND: tuple[_Finder, ...] = (_other_start, _other_command, _as_git_asked)
_FOR_THE_SAME_JOB: tuple[_Finder, ...] = (
    _without_wrapper,
    _other_quoting,
    _as_git_asked,
    _other_arguments,
    _other_folder,
    _added_variable,
    _other_options,
    _script_for_builtin,
)
