"""Recognises the step, such as an install or a formatter, that made an unchanged command work."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from codeagent_eval.analysis.checks.runners import is_interpreter
from codeagent_eval.lessons.commands.attempts import Attempt
from codeagent_eval.lessons.commands.causes import Cause, Failure
from codeagent_eval.lessons.commands.invocation import Invocation, family_of
from codeagent_eval.lessons.commands.remedy import Change, Remedy
from codeagent_eval.lessons.commands.safety import bypasses_protection, is_quotable

# Each of these is needed only now and then, so each has a rule that says when.
_PREPARATIONS = {
    Change.GENERATE: re.compile(r"\b(?:generate|gen|codegen|migrate)\b"),
    Change.SERVICE: re.compile(r"\bup\b"),
    Change.INSTALL: re.compile(r"\b(?:tidy|setup|bootstrap|lock|vendor|download|restore)\b"),
}
_FIXES = re.compile(r"(?:^|[:_ -])(?:fix|fmt|format|write)\b")
_ONLY_CHECKS = re.compile(r"check|--diff|--dry-run|(?<!\S)-[ld]\b")
_FILE = re.compile(r"[^-].*(?:\w\.\w{1,5}$|\w/\w)")
_CHECKS = ("test", "lint", "typecheck")
_CHECK_NAME = re.compile(r"check|verify|validate|test|lint|hook|husky|pre-?(?:commit|push)")
_DEMANDS_A_FILE = re.compile(r"updat|entry|bump|out of date|stale|not (?:been )?(?:changed|modified|staged)", re.I)
_RUN_ANY_CODE = ("python", "node", "npm", "bash", "sh")
_HOOK_RUNNERS = ("pre-commit", "prek", "lefthook")
_LOADERS = ("source", ".", "nvm")
_MENDED_BY_A_STEP = (
    Cause.NO_PROGRAM,
    Cause.NO_DEPENDENCY,
    Cause.NO_VARIABLE,
    Cause.NO_PATH,
    Cause.UNFORMATTED,
    Cause.UNKNOWN,
)


def step_among(failure: Failure, failed: Invocation, between: Sequence[Invocation], has_edits: bool) -> Remedy | None:
    """Returns the step that explains why the command worked when it was run again, if one does."""
    others = [each for each in between if each.name != failed.name and not each.only_asks]
    if failure.cause is Cause.BEHIND_REMOTE:
        steps = [each for each in others if each.is_git("pull") and "--rebase" in each.flags]
        return Remedy(Change.STEP, "git pull", new="git pull --rebase") if steps else None
    if failure.cause not in _MENDED_BY_A_STEP:
        return None
    is_hook = failed.is_git("commit", "push")
    others = [each for each in others if each.tool not in ("git", "gh")]
    steps = []
    if is_hook or not has_edits:
        steps += [each for each in others if _is_asked_for(each, failure)]
    if is_hook:
        steps += [each for each in others if each.tool in _HOOK_RUNNERS and each.args[:1] == ["run"]]
    if is_hook or failure.cause is Cause.UNFORMATTED:
        steps += filter(is_formatter, others)
    if not has_edits and failure.cause is not Cause.UNFORMATTED:
        steps += filter(_prepares, reversed(others))
    if is_hook and not has_edits:
        steps += _only_chore(others, failure)
    if steps:
        return None if bypasses_protection(failed, steps[0]) else as_step(steps[0], is_for_hook=is_hook)
    linters = [each for each in others if is_hook and _is_linter(each) and each.tool in failure.attempt.output]
    return Remedy(Change.LINTER, f"{linters[0].tool} {linters[0].task}", new=linters[0].name) if linters else None


def file_for_hook(failure: Failure, failed: Invocation, retry: Attempt) -> Remedy | None:
    """Returns the file, such as a changelog, that a hook asked for and that the agent had not yet touched."""
    paths = retry.first_edited_since(failure.attempt)
    if not failed.is_git("commit", "push") or failure.cause is not Cause.UNKNOWN or len(paths) != 1:
        return None
    name = re.escape(PurePosixPath(paths[0]).name)
    # A name that is followed by a line number is only the place of an error.
    is_asked_for = re.search(rf"(?<![\w.-]){name}(?![\w-]|[:(]\d)", failure.attempt.output, re.I)
    return (
        Remedy(Change.FILE, paths[0], new=paths[0])
        if is_asked_for and _DEMANDS_A_FILE.search(failure.attempt.output)
        else None
    )


def _only_chore(between: Sequence[Invocation], failure: Failure) -> list[Invocation]:
    """Returns the one command that can have satisfied a hook, if it is the repository's own or the hook named it."""
    chores = [each for each in between if each.purpose not in _CHECKS and not _CHECK_NAME.search(each.name)]
    if len({each.name for each in chores}) != 1:
        return []
    chore = chores[-1]
    is_named = re.search(rf"\b{re.escape(chore.tool)}\b", failure.attempt.output, re.I) is not None
    return [chore] if _runs_own_script(chore) or (is_named and chore.family not in _RUN_ANY_CODE) else []


def _runs_own_script(invocation: Invocation) -> bool:
    if invocation.family in ("npm", "make") or is_interpreter(invocation.tool):
        return bool(invocation.task)
    return "/" in invocation.start[-1]


def _is_linter(invocation: Invocation) -> bool:
    return invocation.purpose == "lint" or invocation.tool.endswith("lint") or invocation.tool == "ruff"


def is_formatter(invocation: Invocation) -> bool:
    options = " ".join([invocation.task, *invocation.flags])
    if any(flag in ("--write", "--fix") for flag in invocation.flags):
        return True
    is_fixer = invocation.purpose == "format" or _FIXES.search(invocation.task) is not None
    return is_fixer and invocation.tool not in ("git", "gh") and not _ONLY_CHECKS.search(options)


def is_format_script(invocation: Invocation) -> bool:
    """Tells whether it formats by a script or target that the repository defines, such as `npm run format`."""
    is_script = invocation.family in ("npm", "make") and invocation.tool != "deno" and bool(invocation.task)
    return is_script and invocation.folder in (".", None) and is_formatter(invocation)


def as_step(step: Invocation, *, is_for_hook: bool = False) -> Remedy:
    """Words a step without the files that it was given in one session. A hook is a step's occasion in itself."""
    if is_formatter(step):
        words = [*step.start, *(arg for arg in step.args if not _FILE.match(arg))]
        return Remedy(Change.FORMATTER, family_of(step.command.name), new=" ".join(words))
    text = " ".join(step.words)
    if step.command.name in _LOADERS:
        return Remedy(Change.STEP, " ".join(step.args), new=text)
    if step.purpose == "install":
        return Remedy(Change.INSTALL, " ".join([step.tool, *step.command.operands]), new=text)
    change = Change.STEP if is_for_hook else _preparation(step) or Change.STEP
    return Remedy(change, f"{step.tool} {step.task}", new=text if is_quotable(text) else step.name)


def _preparation(invocation: Invocation) -> Change | None:
    if invocation.purpose == "build":
        return Change.BUILD
    return next((change for change, words in _PREPARATIONS.items() if words.search(invocation.task)), None)


def _prepares(invocation: Invocation) -> bool:
    is_loader = invocation.command.name in _LOADERS
    return is_loader or invocation.purpose == "install" or _preparation(invocation) is not None


def _is_asked_for(invocation: Invocation, failure: Failure) -> bool:
    """Tells whether the error said to run this command."""
    request = rf"(?i:\b(?:run|running|try|use|with))\b:?\s{{1,9}}[`'\"]?{re.escape(invocation.name)}(?![\w:-])"
    return re.search(request, failure.attempt.output) is not None
