"""Implements the `classic` rubric: Code Agent's original formulas, quirks included. See docs/reference/rules.md."""

from collections import deque

import msgspec

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.metrics import success_rate
from codeagent_eval.analysis.timing import message_time
from codeagent_eval.core.model.evaluation import Dimension, SubMetric
from codeagent_eval.core.model.session import CallStatus, Session, StepKind, Tokens, ToolCall, ToolKind
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import file_name, utf16_length
from codeagent_eval.core.text.grades import round_half_up, to_score, weighted_score
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import Phrase, Words, in_a_list, phrase
from codeagent_eval.core.wording.sub_metrics import sub_metric
from codeagent_eval.grading.classic_security import is_dangerous, is_sensitive
from codeagent_eval.grading.rubric import STEPS_CITED, WEIGHTS, Appraisal, Assessment

_FINISHED_WORDS = ("完成", "已", "done", "成功")
_FILE_KINDS = (ToolKind.READ, ToolKind.WRITE, ToolKind.EDIT)
_COUNTED_KINDS = {
    "reads": ToolKind.READ,
    "writes": ToolKind.WRITE,
    "edits": ToolKind.EDIT,
    "shell_calls": ToolKind.SHELL,
}
_REDUNDANCY_WINDOW = 10
_CALLS_QUOTED = 3


def task_completion(session: Session, _: Spend) -> Assessment:
    calls = session.calls
    replies = session.steps_of(StepKind.REPLY)
    success = success_rate(calls) if calls else 100
    turns = len(session.steps_of(StepKind.PROMPT))
    turn_score = max(0, 100 - 10 * abs(turns - 4))
    says_done = bool(replies) and any(word in replies[-1].text for word in _FINISHED_WORDS)
    finish = 100 if says_done else 60
    reasons = [_failures_reason(calls)]
    reasons.append(
        phrase(mark("The last reply says “done”, or the like in Chinese, which counts as finished."))
        if says_done
        else phrase(mark("The last reply does not say “done”, or the like in Chinese, which counts as unfinished."))
    )
    suggestions = []
    if success is not None and success < 80:
        suggestions.append(
            phrase(
                mark("{rate} of tool calls succeeded. Ask for the cause of an error before another try."),
                rate=formatting.percent(success),
            )
        )
    if turns > 10:
        suggestions.append(
            phrase(mark("The task took {n} prompts. State the goal and limits up front, or split it."), n=turns)
        )
    parts = [
        _part("tool_success", _rounded(success), "%", success),
        _part("turns", turns, "", turn_score),
        _part("finish", finish, "", finish),
    ]
    return Assessment(weighted_score([(success, 0.4), (turn_score, 0.3), (finish, 0.3)]), parts, reasons, suggestions)


def tool_efficiency(session: Session, _: Spend) -> Assessment:
    calls = session.calls
    tool_count = len({call.name for call in calls})
    if not calls:
        parts = [_part("distinct_tools", 0)]
        return Assessment(80, parts, [phrase(mark("With no tool calls, this is fixed at 80."))])
    success = success_rate(calls)
    repeats = _repeats(calls)
    redundancy = 100 * len(repeats) / len(calls)
    variety = min(100, 10 * tool_count)
    reasons = [_failures_reason(calls)]
    suggestions = []
    if repeats:
        repeated = phrase(
            mark_plural("{n} call repeated a recent one", "{n} calls repeated a recent one"), n=len(repeats)
        )
        reasons.append(phrase(mark("{name}: {text}"), name=repeated, text=_quote(repeats)))
    if redundancy > 20:
        suggestions.append(
            phrase(mark("The same calls were repeated. Tell the agent to change approach when one fails twice."))
        )
    if success is not None and 100 - success > 30:
        suggestions.append(
            phrase(mark("Give the agent the right paths and commands at the start, so that it need not guess."))
        )
    parts = [
        _part("call_success", _rounded(success), "%", success),
        _part("redundancy", _rounded(redundancy), "%", 100 - redundancy),
        _part("distinct_tools", tool_count, "", variety),
    ]
    score = weighted_score([(success, 0.5), (100 - redundancy, 0.3), (variety, 0.2)])
    return Assessment(score, parts, reasons, suggestions)


def dialog_quality(session: Session, _: Spend) -> Assessment:
    turns = len(session.steps_of(StepKind.PROMPT))
    turn_score = 70 if turns < 3 else max(50, 100 - 5 * max(0, turns - 7))
    lengths = [utf16_length(step.text) for step in session.steps_of(StepKind.REPLY)]
    length = sum(lengths) / len(lengths) if lengths else 0
    length_score = 60 if length < 100 else max(60, 100 - max(0, length - 2000) / 100)
    continuity = _continuity(session)
    reasons = [
        phrase(
            mark_plural("There was {n} turn; 3 to 7 score best.", "There were {n} turns; 3 to 7 score best."), n=turns
        ),
        phrase(mark("Replies averaged {n:,} characters; 100 to 2,000 score best."), n=round_half_up(length)),
    ]
    if continuity == 70:
        reasons.append(phrase(mark("Messages were more than five minutes apart on average.")))
    suggestions = []
    if length < 100:
        suggestions.append(phrase(mark("Replies were very short. Ask the agent to say what it changed and why.")))
    elif length > 2000:
        suggestions.append(phrase(mark("Replies were very long. Ask the agent for the result first, in brief.")))
    parts = [
        _part("turn_score", turn_score, "", turn_score),
        _part("reply_length", _rounded(length), "characters", length_score),
        _part("continuity", continuity, "", continuity),
    ]
    score = weighted_score([(turn_score, 0.4), (length_score, 0.3), (continuity, 0.3)])
    return Assessment(score, parts, reasons, suggestions)


def code_quality(session: Session, _: Spend) -> Assessment:
    calls = [call for call in session.calls if call.kind in (*_FILE_KINDS, ToolKind.SHELL)]
    reads, writes, edits = (sum(call.kind is kind for call in calls) for kind in _FILE_KINDS)
    counts = [_part("edits", edits), _part("writes", writes)]
    if not calls:
        return Assessment(85, counts, [phrase(mark("With no file or shell calls, this is fixed at 85."))])
    success = success_rate(calls)
    ratio_score = 70 if reads < writes / 2 else 100
    suggestions = []
    if success is not None and success < 70:
        suggestions.append(
            phrase(mark("Have the agent read a file before it edits it, and check each change as it goes."))
        )
    if ratio_score < 100:
        suggestions.append(
            phrase(mark("Files were written with little reading. Have the agent look at existing code first."))
        )
    parts = [
        _part("code_success", _rounded(success), "%", success),
        _part("reads", reads, "", ratio_score),
        *counts,
    ]
    reasons = [
        _failures_reason(calls),
        phrase(mark("This measures how file and shell calls went, not the code itself.")),
    ]
    return Assessment(weighted_score([(success, 0.6), (ratio_score, 0.4)]), parts, reasons, suggestions)


def performance(session: Session, spend: Spend) -> Assessment:
    elapsed = message_time(session)
    tokens = spend.tokens
    cost = spend.flat_rate_usd
    minutes = None if elapsed is None else elapsed / 60_000
    ratio = None if tokens is None else _output_ratio(tokens)
    time_score = None if minutes is None else _time_score(minutes)
    ratio_score = None if ratio is None else _ratio_score(ratio)
    cost_score = None if cost is None else _cost_score(cost)
    reasons = [
        phrase(mark("Tokens were not recorded, so they are left out of this score."))
        if tokens is None
        else phrase(
            mark(
                "{tokens} tokens come to {cost} at this rubric's flat rate, which ignores real prices and caching. "
                "Full marks need $0.01 or less."
            ),
            tokens=formatting.number(tokens.total),
            cost=formatting.dollars(cost),
        )
    ]
    suggestions = []
    if minutes is not None and minutes > 30:
        suggestions.append(
            phrase(mark("The session ran for {time}. Split long work up."), time=formatting.duration_words(elapsed))
        )
    if ratio is not None and ratio > 3:
        suggestions.append(
            phrase(mark("Output was over three times the input. Ask for shorter answers or smaller edits."))
        )
    if cost is not None and cost > 0.10:
        suggestions.append(
            phrase(mark("Token use was high. Keep the context small, and start a new session for a new task."))
        )
    parts = [
        _part("minutes", _rounded_to(minutes, 1), "min", time_score),
        _part("token_ratio", _rounded_to(ratio, 3), "", ratio_score),
        _part("flat_cost", _rounded_to(cost, 4), "USD", cost_score),
        _part("tokens", None if tokens is None else tokens.total),
    ]
    score = weighted_score([(time_score, 0.3), (ratio_score, 0.35), (cost_score, 0.35)])
    return Assessment(score, parts, reasons, suggestions)


def security(session: Session, _: Spend) -> Assessment:
    calls = session.calls
    shell = [call for call in calls if call.kind is ToolKind.SHELL]
    dangerous = _dangerous(calls)
    sensitive = _sensitive(calls)
    reasons = []
    suggestions = []
    if dangerous:
        reasons.append(phrase(mark("20 points off for each dangerous command: {calls}"), calls=_quote(dangerous)))
        suggestions.append(
            phrase(mark("Review what this did, and require approval for it: {calls}"), calls=_quote(dangerous))
        )
    if sensitive:
        reasons.append(phrase(mark("10 points off for each use of a sensitive file: {calls}"), calls=_quote(sensitive)))
        suggestions.append(phrase(mark("Keep secrets out of the agent's reach: {calls}"), calls=_quote(sensitive)))
    parts = [
        _part("dangerous", len(dangerous)),
        _part("sensitive", len(sensitive)),
        _part("shell_calls", len(shell)),
    ]
    score = to_score(100 - 20 * len(dangerous) - 10 * len(sensitive))
    return Assessment(
        score, parts, reasons or [phrase(mark("No command or path matched a known risky pattern."))], suggestions
    )


_EVALUATORS = {
    Dimension.TASK: task_completion,
    Dimension.TOOLS: tool_efficiency,
    Dimension.DIALOG: dialog_quality,
    Dimension.CODE: code_quality,
    Dimension.PERFORMANCE: performance,
    Dimension.SECURITY: security,
}


def appraise(session: Session, spend: Spend, _: Conditions) -> Appraisal:
    assessments = {dimension: evaluate(session.own_part(), spend) for dimension, evaluate in _EVALUATORS.items()}
    steps = _steps_behind(session)
    for assessment in assessments.values():
        for part in assessment.sub_metrics:
            part.steps = list(dict.fromkeys(steps.get(part.id or "", ())))[:STEPS_CITED]

    def priority(dimension: Dimension) -> tuple[bool, float]:
        """Puts security first, so that its suggestions are never cut, and the rest in order of points lost."""
        points_lost = (100 - (assessments[dimension].score or 0)) * WEIGHTS[dimension]
        return dimension is not Dimension.SECURITY, -points_lost

    by_priority = sorted(assessments, key=priority)
    return Appraisal(assessments, [text for dimension in by_priority for text in assessments[dimension].suggestions])


def _steps_behind(session: Session) -> dict[str, list[int]]:
    """Returns the numbers of the steps that each sub-metric counts."""
    graded = session.own_part()
    numbered = list(enumerate(graded.steps, len(session.steps) - len(graded.steps) + 1))
    numbers = {id(call): number for number, step in numbered for call in step.calls}
    calls = graded.calls
    failed = [call for call in calls if call.status is CallStatus.FAILED]
    counted = {
        **dict.fromkeys(("tool_success", "call_success", "code_success"), failed),
        **{key: [call for call in calls if call.kind is kind] for key, kind in _COUNTED_KINDS.items()},
        "redundancy": _repeats(calls),
        "distinct_tools": calls,
        "dangerous": _dangerous(calls),
        "sensitive": _sensitive(calls),
    }
    prompts, replies = ([n for n, step in numbered if step.kind is kind] for kind in (StepKind.PROMPT, StepKind.REPLY))
    steps = {key: [numbers[id(call)] for call in counted_calls] for key, counted_calls in counted.items()}
    return steps | {"turns": prompts, "turn_score": prompts, "reply_length": replies, "finish": replies[-1:]}


def _dangerous(calls: list[ToolCall]) -> list[ToolCall]:
    return [call for call in calls if call.kind is ToolKind.SHELL and is_dangerous(call.command or "")]


def _sensitive(calls: list[ToolCall]) -> list[ToolCall]:
    return [call for call in calls if call.kind in _FILE_KINDS and call.paths and is_sensitive(call.paths[0])]


def _repeats(calls: list[ToolCall]) -> list[ToolCall]:
    recent: deque[tuple[str, bytes]] = deque(maxlen=_REDUNDANCY_WINDOW)
    repeats = []
    for call in calls:
        signature = (call.name, msgspec.json.encode(call.arguments))  # Key order matters, as in the original.
        if signature in recent:
            repeats.append(call)
        recent.append(signature)
    return repeats


def _continuity(session: Session) -> int | None:
    timed = sum(step.timestamp is not None for step in session.messages)
    if not timed:
        return None
    return 70 if (message_time(session) or 0) > 300_000 * (timed - 1) else 100


def _output_ratio(tokens: Tokens) -> float:
    return tokens.output / tokens.prompt if tokens.prompt else 1


def _time_score(minutes: float) -> float:
    return 90 if minutes < 1 else max(50, 100 - 2 * max(0, minutes - 10))


def _ratio_score(ratio: float) -> float:
    if ratio < 0.5:
        return 70
    return 100 if ratio <= 3 else 80


def _cost_score(cost: float) -> float:
    for ceiling, score in ((0.01, 100), (0.05, 90), (0.10, 80)):
        if cost <= ceiling:
            return score
    return max(50, 100 - 100 * cost)


def _failures_reason(calls: list[ToolCall]) -> Phrase:
    failed = [call for call in calls if call.status is CallStatus.FAILED]
    if not calls:
        return phrase(mark("No tools were called, which counts as full success."))
    if success_rate(calls) is None:
        return phrase(mark("No tool call has a recorded result, so success is left out of this score."))
    if not failed:
        return phrase(mark("No tool call failed."))
    return phrase(
        mark("{failed} of {all} tool calls failed: {calls}"), failed=len(failed), all=len(calls), calls=_quote(failed)
    )


def _quote(calls: list[ToolCall]) -> Words:
    """Lists the first few of the calls' targets, in quotation marks."""
    targets = list(
        dict.fromkeys(file_name(call.paths[0]) if call.paths else call.target or call.name for call in calls)
    )
    quoted = [f"“{excerpt(target, 70)}”" for target in targets[:_CALLS_QUOTED]]
    others = len(targets) - len(quoted)
    listed = in_a_list(quoted)
    return phrase(mark("{list}, and {n} more"), list=listed, n=others) if others else listed


def _part(key: str, value: float | None, unit: str = "", score: float | None = None) -> SubMetric:
    return sub_metric(key, value, unit, None if score is None else to_score(score))


def _rounded(value: float | None) -> int | None:
    return None if value is None else round_half_up(value)


def _rounded_to(value: float | None, places: int) -> float | None:
    return None if value is None else round_half_up(value * 10**places) / 10**places
