"""Tells why a shell call failed, and which of its commands is to blame."""

import re
from enum import StrEnum
from typing import NamedTuple

from codeagent_eval.analysis.shell import program_name
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.lessons.commands.attempts import Attempt
from codeagent_eval.lessons.commands.invocation import Invocation


class Cause(StrEnum):
    NO_PROGRAM = "no_program"
    NO_DEPENDENCY = "no_dependency"
    NO_TASK = "no_task"
    NO_OPTION = "no_option"
    NO_FIELD = "no_field"
    NO_VARIABLE = "no_variable"
    NO_PROJECT = "no_project"
    NO_PATH = "no_path"
    NO_GLOB_MATCH = "no_glob_match"
    BACKTICKS = "backticks"
    NO_AND_OPERATOR = "no_and_operator"
    EXTRA_ARGUMENTS = "extra_arguments"
    WRONG_MANAGER = "wrong_manager"
    IGNORED_PATH = "ignored_path"
    PROTECTED_BRANCH = "protected_branch"
    BEHIND_REMOTE = "behind_remote"
    COMMIT_MESSAGE = "commit_message"
    UNFORMATTED = "unformatted"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"


class Failure(NamedTuple):
    attempt: Attempt
    cause: Cause
    subject: str
    """This is what the error names. It comes from the output, so it is only ever compared, and never shown."""
    suspects: list[Invocation]


_NAME = r"""['"`‘]?([^\s'"`‘’]{1,200})"""
# The first that matches wins. A pattern's group, if it has one, is the subject.
# A pattern that ignores case is slow, so the longest look first for the letters that they can start with.
_SIGNS = [
    (cause, re.compile(pattern, re.M))
    for cause, pattern in (
        (Cause.NO_AND_OPERATOR, r"The token '&&' is not a valid statement separator"),
        (Cause.NO_PROGRAM, r"^\S{1,60} ?command not found: (\S{1,200})$|^\S{1,60} Unknown command: (\S{1,200})$"),
        (Cause.NO_PROGRAM, r"(?:^|: )([^\s:]{1,200}): (?:command )?not found$"),
        (Cause.NO_PROGRAM, r"'([^\s']{1,200})' is not recognized as|^(Python) was not found; run without"),
        (Cause.NO_PROGRAM, r"^(?:env|timeout): (?:failed to run command )?" + _NAME + "['’]?: No such file"),
        (Cause.NO_GLOB_MATCH, r"^\S{1,60} no matches found: (.{1,300})"),
        (
            Cause.WRONG_MANAGER,
            r"EUNSUPPORTEDPROTOCOL|Unsupported URL Type \"(?:workspace|catalog)|externally-managed-environment"
            r"|This project is configured to use \w+|Use \"\w+ install\" for installation|defines \"packageManager\""
            r"|can only install (?:packages )?with an existing package-lock",
        ),
        (Cause.NO_FIELD, rf"^Unknown JSON field: {_NAME}"),
        (Cause.EXTRA_ARGUMENTS, r"^accepts (?:at most )?\d+ arg\(s\), received"),
        (
            Cause.NO_OPTION,
            r"(?i)(?=[bfimnu])(?:"
            r"(?:unknown|unrecognized|unexpected|invalid|illegal|no such|bad) (?:shorthand )?(?:flag|option|switch"
            rf"|arguments?):? (?:-- )?{_NAME}|flag provided but not defined: (\S+)|matches parameter name {_NAME})",
        ),
        (
            Cause.NO_TASK,
            r"(?i)(?=[cdmnstu])(?:"
            rf"(?:missing script:|script not found|no rule to make target|does not contain recipe|no task"
            rf"|(?:unknown|unrecognized|no such) (?:sub)?command:?|couldn't find a script named) {_NAME}"
            rf"|(?:command|task) {_NAME}['\"`] (?:not found|does not exist))",
        ),
        (Cause.IGNORED_PATH, r"^The following paths are ignored by one of your \.gitignore files:\n(.{1,300})"),
        (
            Cause.PROTECTED_BRANCH,
            r"GH006|protected branch hook declined|push code to protected|made through a pull req",
        ),
        (Cause.BEHIND_REMOTE, r"\[rejected\].{0,300}\((?:fetch first|non-fast-forward)\)"),
        (Cause.COMMIT_MESSAGE, r"\[(?:type|subject)-empty\]|(?i:(?:follow|use|not a).{0,20} conventional commit)"),
        (
            Cause.NO_PROJECT,
            r"(?:ENOENT|Could not read|[Cc]ould(?:n't| not) find|No ).{0,200}"
            r"(?:package\.json|Cargo\.toml|pyproject\.toml)"
            r"|go\.mod file not found|does not contain main module|cannot find main module|no makefile found"
            r"|No justfile found|does not contain a Gradle build|no POM in this directory|not a git repository"
            r"|no configuration file provided|NO_IMPORTER_MANIFEST|MSB1003",
        ),
        (
            Cause.NO_VARIABLE,
            r"(?:KeyError: '|[Vv]ariable:? (?:not found: )?['\"`$]?|[Mm]issing (?:required )?(?:env )?)"
            r"([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b"
            r"|\b([A-Z][A-Z0-9]{0,40}_[A-Z0-9_]{1,60})['\"`]?:? (?:env\w* var\w* )?"
            r"(?:is not (?:set|defined)|not set|must be set|is required|is missing|unbound variable)",
        ),
        (
            Cause.NO_DEPENDENCY,
            rf"(?:No module named|Cannot find (?:module|package)|Failed to resolve entry for package"
            rf"|Failed to spawn:) {_NAME}",
        ),
        (
            Cause.UNFORMATTED,
            r"Formatter would have printed|Code style issues found|^[Ww]ould reformat|^Diff in \S+|prettier/prettier"
            r"|not (?:properly |correctly )?formatted|not `?go(?:fmt|fumpt|imports)`?-ed|had format violations",
        ),
        (
            Cause.NO_PATH,
            r"pathspec '.{1,300}' did not match|(?i:no such file or directory)|file or directory not found"
            r"|Cannot find path|No test files found",
        ),
    )
]
_GIT_TASKS = {
    Cause.IGNORED_PATH: "add",
    Cause.PROTECTED_BRANCH: "push",
    Cause.BEHIND_REMOTE: "push",
    Cause.COMMIT_MESSAGE: "commit",
}
_ALSO_WARNINGS = (Cause.NO_PATH, Cause.NO_VARIABLE, Cause.PROTECTED_BRANCH)
_WARNING = re.compile(r"warn|skip|disabled|bypass", re.I)
_BRIEF = 1000
_SHOWS_OTHER_OUTPUT = frozenset({"log", "logs", "show", "diff", "grep", "blame", "run view", "pr view", "issue view"})


def failure_of(attempt: Attempt) -> Failure | None:
    """Returns why the call failed, or `None` if it did not. A pipe may have hidden the failure from its status."""
    if attempt.call.status is CallStatus.BLOCKED:
        return Failure(attempt, Cause.BLOCKED, "", attempt.actions)
    is_one_command = len(attempt.invocations) == 1 and attempt.call.status is CallStatus.OK
    if not attempt.has_run or is_one_command:
        return None
    for cause, sign in _SIGNS:
        if found := sign.search(attempt.output):
            subject = found[found.lastindex].rstrip(".,:") if found.lastindex else ""
            if failure := _blamed(attempt, cause, subject):
                return failure
    return Failure(attempt, Cause.UNKNOWN, "", attempt.actions) if attempt.has_failed else None


def names_option(subject: str, flag: str) -> bool:
    return subject.partition("=")[0].lstrip("-") == flag.lstrip("-")


def _blamed(attempt: Attempt, cause: Cause, subject: str) -> Failure | None:
    """Finds the commands that an error can be about. With none, the error is only text that the call printed."""
    every = attempt.invocations
    if cause is Cause.NO_PROGRAM and f"`{subject}" in attempt.script and '"' in attempt.script:
        return Failure(attempt, Cause.BACKTICKS, "", [each for each in every if "`" in each.command.text])
    if cause is Cause.NO_PROGRAM:
        suspects = [each for each in every if each.command.name.lower() == program_name(subject).lower()]
        if not suspects and re.search(rf"(?:^|[;&|]) *{re.escape(subject)} ", attempt.script, re.M):
            suspects = attempt.actions  # The parser sees through wrappers such as `timeout`.
        if not suspects:  # A script needs it.
            return _blamed(attempt, Cause.NO_DEPENDENCY, subject)
    elif cause is Cause.NO_OPTION:
        suspects = [each for each in every if any(names_option(subject, flag) for flag in each.flags)]
    elif cause is Cause.NO_FIELD:
        suspects = [each for each in every if any(subject in arg.split(",") for arg in each.args)]
    elif cause is Cause.NO_TASK:
        suspects = [each for each in attempt.actions if subject in each.words[1:]]
    elif cause in _GIT_TASKS:
        suspects = [each for each in every if each.is_git(_GIT_TASKS[cause])]
    elif cause in (Cause.NO_GLOB_MATCH, Cause.NO_AND_OPERATOR, Cause.NO_PATH):
        suspects = every
    elif cause is Cause.EXTRA_ARGUMENTS:
        suspects = attempt.actions[:1]
    elif attempt.has_failed or attempt.may_hide_failure:
        suspects = [each for each in attempt.actions if each.task not in _SHOWS_OTHER_OUTPUT]
    else:
        return None
    if cause in _ALSO_WARNINGS and not attempt.has_failed and not _is_brief_complaint(attempt.output):
        return None
    return Failure(attempt, cause, subject, suspects) if suspects else None


def _is_brief_complaint(output: str) -> bool:
    return len(output) < _BRIEF and not _WARNING.search(output)
