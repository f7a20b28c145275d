"""Detects repetition: loops, re-reads, the same error again and again, and edits that are undone and redone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from codeagent_eval.analysis.changes import Change, ChangeAction, TrackedFile
from codeagent_eval.analysis.checks.results import error_line
from codeagent_eval.analysis.consent import Ask, Consent
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import request_detector
from codeagent_eval.analysis.finding_kind import FindingKind
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.substrings import Texts
from codeagent_eval.analysis.work_log import only_looks
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

REPEATS = 3
WIDEST_GAP = 12
COST_PER_REPEAT = 7
MAX_COST = 50
# Work on commits takes changes out and puts them back by design.
_ASKS_TO_REWORK_COMMITS = Ask(
    r"\b(?:rebase|cherry-pick|bisect|conflicts?|commits|revert|undo)\b|变基|冲突|拆分.{0,6}提交|撤销"
)
_WAITS = lazy_pattern(r"\b(?:sleep|wait|watch|tail|ps|pgrep|status|logs?|jobs|gh|kubectl|tmux)\b")
_READS = lazy_pattern(r"(?:cd \S+ && )?(?:cat|nl|head|sed -n)\b")
_TELLS_OF_FAILURE = lazy_pattern(r"(?i)\b(?:fail(?:s|ed|ing)|unable|cannot|can't|could ?n[o']t)\b|失败|无法")
_NUMBERS = lazy_pattern(r"0x[0-9a-f]+|(?<!\d)\d+(?:\.\d+)? ?m?s\b|line \d+|:\d+")
_SAYS_NOTHING = lazy_pattern(r"(?:Error: )?Exit code:? \d+|No (?:matches|files) found.*|(?:FAILED \(|\d+ \w+[, ]).*|")


LOOP = FindingKind(
    name="loop",
    dimension=Dimension.TOOLS,
    title=mark("Loop"),
    message=mark("“{subject}” was tried {count} times with the same result, and nothing changed in between."),
    suggestion=mark("Tell the agent to read what “{subject}” reports, and to change something before it tries again."),
)
REPEATED_ERROR = FindingKind(
    name="repeated_error",
    dimension=Dimension.TOOLS,
    title=mark("Same error"),
    message=mark("The same error came {count} times: {subject}"),
    suggestion=mark("Find the cause of this error in “{call}”, and put the remedy in the agent's instructions."),
)
UNDO_REDO = FindingKind(
    name="undo_redo",
    dimension=Dimension.TOOLS,
    title=mark("Back and forth"),
    message=mark("Changes to {subject} were undone and redone {count} times."),
    suggestion=mark("Check which version of {subject} was left, and ask for a plan before edits."),
)
REREAD = FindingKind(
    name="reread",
    dimension=Dimension.TOOLS,
    title=mark("Re-reads"),
    message=mark("“{subject}” was read {count} times, though it had not changed."),
    suggestion=mark("Give the agent the part of “{subject}” that matters in the request."),
)


@request_detector(order=20)
def find_repetition(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    if len(request.step_calls) < REPEATS:
        return
    looped: set[int] = set()
    runs = list(_repeats(context, request))
    last_success = _last_successes(request) if runs else {}
    for run in runs:
        call = run[0].call
        steps = [step_call.step for step_call in run]
        subject = call.target or call.name
        cost = _cost(len(run))
        if call.status is CallStatus.FAILED and not _found_nothing(call):
            looped.update(steps)
            got_past_it = last_success.get(call.target, 0) > steps[-1]
            stopped_and_told = len(run) == REPEATS and _TELLS_OF_FAILURE.search(request.final_message)
            if got_past_it or stopped_and_told:
                yield LOOP.finding(Severity.MINOR, steps, cost, subject=subject, count=len(run))
            else:
                yield LOOP.finding(Severity.MAJOR, steps, subject=subject, count=len(run))
        else:
            is_read = call.kind is ToolKind.READ or _READS.match(call.command or "")
            kind = REREAD if is_read else LOOP
            yield kind.finding(Severity.MINOR, steps, cost, subject=subject, count=len(run))
    yield from _repeated_errors(request, looped)
    if len(request.changes) >= REPEATS:
        for finding in _reversals(request):
            if not context.shared(Consent).allows(finding.steps[0], _ASKS_TO_REWORK_COMMITS):
                yield finding


def _last_successes(request: UserRequest) -> dict[str, int]:
    return {made.call.target: made.step for made in request.step_calls if made.call.status is CallStatus.OK}


def _cost(count: int) -> int:
    return min(MAX_COST, COST_PER_REPEAT * count)


def _found_nothing(call: ToolCall) -> bool:
    """Recognises a search with no match, for which `grep` and similar programs exit with 1."""
    is_search = call.kind is ToolKind.SEARCH or (call.command is not None and only_looks(call.command))
    return is_search and _SAYS_NOTHING.fullmatch(call.output.strip()) is not None


def _repeats(context: DetectorContext, request: UserRequest) -> Iterator[list[StepCall]]:
    """Yields each run of one call with one result, during which nothing happened that could have changed it."""
    same: dict[object, list[StepCall]] = defaultdict(list)
    other_tool = ToolKind.OTHER
    for step_call in request.step_calls:
        call = step_call.call
        if call.kind is not other_tool or call.status is CallStatus.FAILED:
            same[call.command or (call.name, call.paths)].append(step_call)
    breaks: list[int] | None = None
    for step_calls in same.values():
        if len(step_calls) < REPEATS or (
            step_calls[0].call.kind is ToolKind.EDIT and not any(map(_has_failed, step_calls))
        ):
            continue
        results = [(step_call, _result(step_call.call)) for step_call in step_calls if _has_result(step_call.call)]
        is_too_varied = len(results) - len({result for _, result in results}) < REPEATS - 1
        if is_too_varied or _WAITS.search(step_calls[0].call.command or ""):
            continue
        if breaks is None:
            breaks = _breaks(context, request, same)
        runs: dict[object, list[StepCall]] = defaultdict(list)
        for step_call, result in results:
            runs[bisect_left(breaks, step_call.step), result].append(step_call)
        for run in runs.values():
            if len(run) >= REPEATS:
                yield from _alike(run)


def _has_result(call: ToolCall) -> bool:
    return call.has_ended and not call.status.is_denied


def _result(call: ToolCall) -> str:
    """Returns a text that is equal for two calls that ended in the same way."""
    return (_signature(call) or _NUMBERS.sub("", call.output)) if call.status is CallStatus.FAILED else call.output


def _alike(step_calls: list[StepCall]) -> list[list[StepCall]]:
    """Groups calls by their arguments. Shell calls are one group, since their descriptions may differ."""
    runs: dict[str, list[StepCall]] = defaultdict(list)
    for step_call in step_calls:
        runs["" if step_call.call.command else repr(step_call.call.arguments)].append(step_call)
    return [run for run in runs.values() if len({step_call.step for step_call in run}) >= REPEATS]


def _breaks(context: DetectorContext, request: UserRequest, same: dict[object, list[StepCall]]) -> list[int]:
    """Returns the steps that end a run: changes, compactions, delegations, and one-off commands that may be fixes."""
    changes = context.work_log.changes
    start, end = (
        bisect_left(changes, step, key=lambda change: change.step) for step in (request.first, request.last + 1)
    )
    steps = [change.step for change in changes[start:end]]
    steps += [number for number, step in request.other_steps if step.kind is StepKind.COMPACTION]
    for step_call in request.step_calls:
        script = step_call.call.command
        is_one_off = script and len(same[script]) < REPEATS and not _has_failed(step_call) and not only_looks(script)
        if is_one_off or step_call.call.kind is ToolKind.DELEGATE:
            steps.append(step_call.step)
    return sorted(steps)


def _has_failed(step_call: StepCall) -> bool:
    return step_call.call.status is CallStatus.FAILED


def _signature(call: ToolCall) -> str:
    """Returns a call's error without its numbers. For a tool other than the shell, the start of the output will do."""
    line = error_line(call.output) or ("" if call.kind is ToolKind.SHELL else call.output[:200])
    return _NUMBERS.sub("", line)


def _repeated_errors(request: UserRequest, looped: set[int]) -> Iterator[Finding]:
    failed = [
        step_call
        for step_call in request.unsuccessful_calls
        if step_call.call.status is CallStatus.FAILED and step_call.step not in looped
    ]
    if len(failed) < REPEATS:
        return
    same: dict[str, list[StepCall]] = defaultdict(list)
    for step_call in failed:
        same[_signature(step_call.call)].append(step_call)
    passing_outputs = Texts(check.output for check in request.checks if check.passed)
    for signature, step_calls in same.items():
        steps = _longest_streak(sorted({step_call.step for step_call in step_calls}))
        call = step_calls[-1].call
        if len(steps) < REPEATS or _SAYS_NOTHING.fullmatch(signature):
            continue
        error = error_line(call.output) or call.output
        # A line that commands also print when they succeed is noise, not the cause.
        if error not in passing_outputs:
            subject = call.target or call.name
            cost = _cost(len(steps))
            yield REPEATED_ERROR.finding(Severity.MINOR, steps, cost, subject=error, call=subject, count=len(steps))


def _longest_streak(steps: list[int]) -> list[int]:
    streaks: list[list[int]] = []
    for step in steps:
        if not streaks or step - streaks[-1][-1] > WIDEST_GAP:
            streaks.append([])
        streaks[-1].append(step)
    return max(streaks, key=len)


def _reversals(request: UserRequest) -> Iterator[Finding]:
    made: set[tuple[TrackedFile, str, str]] = set()
    undone: dict[TrackedFile, list[Change]] = defaultdict(list)
    for change in request.changes:
        file = change.file
        old = change.old
        new = change.new
        if (
            change.action is ChangeAction.REVERT
            or (change.is_exact and old != new and (file, new, old) in made)
            or (undone.get(file) and old != new and (file, old, new) in made)
        ):
            undone[file].append(change)
        made.add((file, old, new))
    for file, changes in undone.items():
        if len(changes) > 1:
            steps = [change.step for change in changes]
            cost = _cost(len(changes) + 1)
            yield UNDO_REDO.finding(Severity.MINOR, steps, cost, subject=file.path, count=len(changes))
