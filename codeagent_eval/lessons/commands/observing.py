"""Finds the commands that failed in one session, and what put each of them right."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.lessons import LessonKind, SessionSightings, Sighting
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.lessons.commands.attempts import Attempt, attempts_in
from codeagent_eval.lessons.commands.causes import Cause, Failure, failure_of
from codeagent_eval.lessons.commands.invocation import Invocation, family_of
from codeagent_eval.lessons.commands.remedy import FORMAT_SCRIPT, Change, Remedy
from codeagent_eval.lessons.commands.retries import Retry, remedy_in
from codeagent_eval.lessons.commands.safety import bypasses_protection, is_quotable, is_safe_advice
from codeagent_eval.lessons.commands.steps import as_step, file_for_hook, is_format_script, is_formatter, step_among
from codeagent_eval.lessons.seen import SeenSession, Waste

_CALLS_TO_A_FIX = 12
_STEPS_TO_A_FIX = 30
# These errors have many causes, which only the remedy tells apart.
_VAGUE = (Cause.UNKNOWN, Cause.BLOCKED, Cause.NO_PATH, Cause.UNFORMATTED, Cause.NO_GLOB_MATCH, Cause.NO_DEPENDENCY)
_STEPS = (Change.STEP, Change.INSTALL, Change.BUILD, Change.GENERATE, Change.SERVICE)
_MAY_BE_CHANCE = (*_STEPS, Change.COMMAND, Change.FOLDER, Change.COMMAND_AT_ROOT)
_LACKS_A_TOOL = (Cause.NO_PROGRAM, Cause.NO_DEPENDENCY)


class _Fix(NamedTuple):
    retry: Retry
    remedy: Remedy


def observe(seen: SeenSession) -> SessionSightings:
    found = SessionSightings()
    for subagent_id, step_calls in _calls_by_agent(seen).items():
        attempts = attempts_in(step_calls, seen.session.project)
        found.chances += {_chance(each) for attempt in attempts for each in attempt.invocations}
        found.sightings += _sightings(seen, subagent_id, attempts)
        found.sightings += _format_scripts(seen, attempts)
    return found


def _format_scripts(seen: SeenSession, attempts: Sequence[Attempt]) -> Iterator[Sighting]:
    """Finds the repository's own scripts that formatted its code without an error."""
    scripts = {
        as_step(invocation).new: attempt.step
        for attempt in attempts
        for invocation in attempt.actions
        if is_format_script(invocation) and attempt.call.status is CallStatus.OK and not failure_of(attempt)
    }
    for script, step in scripts.items():
        if is_quotable(script) and is_safe_advice(script) and seen.scrub(script) == script:
            yield Sighting(kind=LessonKind.COMMAND, key=FORMAT_SCRIPT, step=step, facts={"script": script})


def _calls_by_agent(seen: SeenSession) -> dict[str | None, list[StepCall]]:
    """Separates the main agent's calls from each sub-agent's, since one does not see another's errors."""
    owners = {id(call): subagent.id for subagent in seen.session.subagents for call in subagent.calls}
    by_agent: dict[str | None, list[StepCall]] = {}
    for step_call in seen.context.step_calls:
        by_agent.setdefault(owners.get(id(step_call.call)), []).append(step_call)
    return by_agent


def _sightings(seen: SeenSession, subagent_id: str | None, attempts: Sequence[Attempt]) -> Iterator[Sighting]:
    failures = [failure_of(attempt) for attempt in attempts]
    counted = set()
    for position, failure in enumerate(failures):
        if failure is None or not failure.suspects:
            continue
        following = slice(position + 1, position + 1 + _CALLS_TO_A_FIX)
        fix = _fix_of(failure, list(zip(attempts[following], failures[following], strict=True)))
        facts = _facts(fix, seen) if fix else {}
        if not facts and failure.cause in _VAGUE:
            continue
        mended_by = fix.retry.attempt if fix and facts else None
        key = _key(failure, facts)
        # Tries that one fix ended are one mistake, and so are parallel calls.
        occasion = (facts["remedy"], mended_by) if mended_by else (key, failure.attempt.step)
        if occasion not in counted:
            counted.add(occasion)
            # Edits between a failure and its fix are other work, unless a hook demanded them.
            has_other_work = fix and fix.retry.follows_edits and fix.remedy.change not in (Change.LINTER, Change.FILE)
            waste = _waste(seen, subagent_id, failure.attempt, None if has_other_work else mended_by)
            yield Sighting(
                kind=LessonKind.COMMAND,
                key=key,
                step=failure.attempt.step,
                fix_step=mended_by.step if mended_by else None,
                wasted_usd=waste.usd,
                wasted_ms=waste.ms,
                facts=facts,
            )


def _fix_of(failure: Failure, following: Sequence[tuple[Attempt, Failure | None]]) -> _Fix | None:
    """Returns the first retry that got past the failure, if what it changed is known."""
    if failure.cause is Cause.IGNORED_PATH and any(_forces_add(attempt) for attempt, _ in following):
        return None  # The files were wanted after all, so leaving them out is the wrong advice.
    between: list[Invocation] = []
    for position, (attempt, its_failure) in enumerate(following):
        if attempt.step > failure.attempt.step + _STEPS_TO_A_FIX:
            break
        is_parallel = (
            attempt.step == failure.attempt.step and attempt.call.started_at == failure.attempt.call.started_at
        )
        if is_parallel or not _got_past(failure, attempt, its_failure):
            continue
        for worked in attempt.invocations:
            retries = [Retry(failure, failed, attempt, worked) for failed in failure.suspects]
            for retry in retries:
                if remedy := remedy_in(retry) or _step_before(retry, between):
                    has_left_sandbox = attempt.is_outside_sandbox and not failure.attempt.is_outside_sandbox
                    is_unsafe = has_left_sandbox or bypasses_protection(retry.failed, worked)
                    return None if is_unsafe or _fails_later(retry, following[position + 1 :]) else _Fix(retry, remedy)
            if not worked.is_reader:
                between.append(worked)
        if _repeats(failure, attempt):  # It works now, for a reason that no command shows.
            break
    return None


def _forces_add(attempt: Attempt) -> bool:
    return any(each.is_git("add") and not {"-f", "--force"}.isdisjoint(each.flags) for each in attempt.invocations)


def _got_past(failure: Failure, attempt: Attempt, its_failure: Failure | None) -> bool:
    if not attempt.has_run or attempt.has_unseen_end:
        return False
    if its_failure is None:
        return attempt.call.status is CallStatus.OK or failure.cause is not Cause.UNKNOWN
    # Tests that run and fail show that the command itself is right.
    has_started = its_failure.cause not in (failure.cause, *_LACKS_A_TOOL)
    return failure.cause not in _VAGUE and has_started and attempt.has_red_tests


def _fails_later(retry: Retry, later: Sequence[tuple[Attempt, Failure | None]]) -> bool:
    """Tells whether the next run of the retry, with nothing edited, lacked a tool, so that it was no fix after all."""
    for attempt, failure in later:
        if any(map(retry.worked.is_same_job, attempt.invocations)):
            if failure is None or attempt.edits_before > retry.attempt.edits_before:
                return False
            suspects = [each for each in failure.suspects if each.folder == retry.worked.folder]
            is_same = any((each.words, each.env) == (retry.worked.words, retry.worked.env) for each in suspects)
            return is_same and failure.cause in _LACKS_A_TOOL
    return False


def _step_before(retry: Retry, between: Sequence[Invocation]) -> Remedy | None:
    failed, worked = retry.failed, retry.worked
    if failed.is_reader or is_formatter(failed):
        return None
    if retry.cause is Cause.UNFORMATTED and is_formatter(worked) and _is_what_failed(retry):
        return as_step(worked)
    is_unchanged = failed.words == worked.words or (failed.is_git("commit", "push") and failed.is_same_job(worked))
    if is_unchanged and _is_what_failed(retry):
        step = step_among(retry.failure, failed, between, retry.follows_edits)
        return step or file_for_hook(retry.failure, failed, retry.attempt)
    return None


def _is_what_failed(retry: Retry) -> bool:
    """Tells whether the command is the likeliest of its call's to have failed."""
    suspects = [each for each in retry.failure.suspects if not each.is_reader]
    hooked = [each for each in suspects if each.is_git("commit", "push")]
    checks = [each for each in suspects if each.purpose or each.tool not in ("git", "gh")]
    if retry.cause is Cause.UNFORMATTED:
        checks = [each for each in checks if each.purpose not in ("test", "build", "typecheck")] or checks
    return retry.failed in (checks or hooked or suspects)


def _repeats(failure: Failure, attempt: Attempt) -> bool:
    actions = [each for each in failure.suspects if not each.is_reader]
    return bool(actions) and any(actions[-1].is_same_job(each) for each in attempt.invocations)


def _facts(fix: _Fix, seen: SeenSession) -> dict[str, str | int]:
    """Returns what the lesson is worded from, or nothing if that would be unsafe or of use in only one session."""
    retry, remedy = fix
    texts = {"failed": retry.failed.name, "worked": retry.worked.name, "old": remedy.old, "new": remedy.new}
    if remedy.change is Change.VARIABLE and MASK in seen.scrub(remedy.new):
        texts["new"] = remedy.old
    if not all(is_quotable(text) and seen.scrub(text) == text for text in texts.values() if text):
        return {}
    if not all(is_safe_advice(texts[name]) for name in ("worked", "new") if texts[name]):
        return {}
    identity = f"{remedy.change}:{remedy.identity}"
    has_known_end = retry.attempt.call.status is not CallStatus.UNKNOWN
    is_sure = has_known_end and retry.cause not in _VAGUE and remedy.change not in _MAY_BE_CHANCE
    about = {"change": remedy.change.value, "remedy": _digest(identity), "chance": _chance(retry.worked)}
    return {**texts, **about, "is_sure": int(is_sure)}


def _key(failure: Failure, facts: dict[str, str | int]) -> str:
    """Returns a key for the cause. It is a hash, since what an error names is a tool's output."""
    if failure.cause in _VAGUE:
        return f"{failure.cause}:{facts['remedy']}"
    suspect = failure.suspects[0]
    place = ""
    if failure.cause in (Cause.NO_OPTION, Cause.NO_FIELD, Cause.EXTRA_ARGUMENTS):
        place = f"{suspect.tool} {suspect.task}"
    elif failure.cause in (Cause.NO_TASK, Cause.NO_PROJECT, Cause.WRONG_MANAGER):
        place = suspect.command.name
    return f"{failure.cause}:{_digest(f'{place} {failure.subject}')}"


def _waste(seen: SeenSession, subagent_id: str | None, failed: Attempt, mended_by: Attempt | None) -> Waste:
    """Returns what was spent from the mistake until its fix, which had to run anyway."""
    if subagent_id is not None:
        return seen.subagent_waste(
            subagent_id, failed.call.started_at, mended_by.call.started_at if mended_by else None
        )
    return seen.waste(failed.step, max(failed.step, mended_by.step - 1) if mended_by else failed.step)


def _chance(invocation: Invocation) -> str:
    """Names the family of the program. It is a hash, since a misread script can put any text in a program's place."""
    return f"ran:{_digest(family_of(invocation.command.name))[:6]}"


def _digest(text: str) -> str:
    return hashlib.sha256(without_surrogates(text).encode()).hexdigest()[:12]
