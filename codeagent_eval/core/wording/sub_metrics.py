"""Names the sub-metrics of every tier. Each has an id, from which it can be named again in any language."""

from collections.abc import Sequence

from codeagent_eval.core.model.evaluation import SubMetric
from codeagent_eval.core.text.i18n import mark, tr

REVIEWER_NAMES = {
    "task_analyst": mark("Task analyst"),
    "code_reviewer": mark("Code reviewer"),
    "security_auditor": mark("Security auditor"),
    "ux_expert": mark("UX expert"),
}
_PANEL = REVIEWER_NAMES | {"broken_file": mark("Syntax error in a written file")}
_SINGLE_JUDGE = {
    "task_completion": mark("Task completion"),
    "efficiency": mark("Efficiency"),
    "response_quality": mark("Response quality"),
    "communication": mark("Communication"),
    "code_quality": mark("Code quality"),
}
_BANDS = ((90, mark("excellent")), (70, mark("good")), (50, mark("fair")), (0, mark("poor")))
_EVIDENCE = {
    "requests": mark("Requests"),
    "checks_passed": mark("Checks passed"),
    "checks_failed": mark("Checks failed"),
    "calls": mark("Tool calls"),
    "failed_calls": mark("Failed calls"),
    "needless_repeats": mark("Needless repeats"),
    "corrections": mark("Corrections"),
    "interruptions": mark("Requests interrupted"),
    "false_claims": mark("False claims"),
    "code_files": mark("Code files changed"),
    "test_files": mark("Test files changed"),
    "other_files": mark("Other files changed"),
    "commands": mark("Shell commands"),
    "risky_actions": mark("Risky actions"),
    "refused_calls": mark("Calls turned down"),
    "largest_context": mark("Largest context"),
    "most_output": mark("Most output for a request"),
}
_CLASSIC = {
    "tool_success": mark("Tool success"),
    "turns": mark("Turns (four is ideal)"),
    "finish": mark("Final message"),
    "distinct_tools": mark("Different tools"),
    "call_success": mark("Call success"),
    "redundancy": mark("Repeated calls"),
    "turn_score": mark("Number of turns"),
    "reply_length": mark("Mean reply, empty ones included"),
    "continuity": mark("Continuity"),
    "edits": mark("Edits"),
    "writes": mark("Whole-file writes"),
    "code_success": mark("File and shell success"),
    "reads": mark("Reads (one for two writes is enough)"),
    "minutes": mark("Duration"),
    "token_ratio": mark("Output ÷ input tokens"),
    "flat_cost": mark("Cost at the flat rate"),
    "tokens": mark("Tokens"),
    "dangerous": mark("Dangerous commands"),
    "sensitive": mark("Sensitive file uses"),
    "shell_calls": mark("Shell calls"),
}
_NAMES = _PANEL | _SINGLE_JUDGE | _EVIDENCE | _CLASSIC


def sub_metric(
    key: str, value: float | None, unit: str = "", score: int | None = None, steps: Sequence[int] = ()
) -> SubMetric:
    return SubMetric(id=key, name=_name(key, score), value=value, unit=unit, score=score, steps=list(steps))


def name_of(part: SubMetric) -> str:
    """Returns the name in the current language. Code Agent's own sub-metrics have no id, and keep their names."""
    return _name(part.id, part.score) if part.id and part.id in _NAMES else part.name


def _name(key: str, score: int | None) -> str:
    if key not in _SINGLE_JUDGE or score is None:
        return tr(_NAMES[key])
    band = next(word for floor, word in _BANDS if score >= floor)
    return tr("{text} ({aside})", text=tr(_NAMES[key]), aside=tr(band))
