"""Signs that are no fault in themselves, but go with failure: a sprawling change, and doubt that was never settled."""

from collections.abc import Iterator

from codeagent_eval.analysis import phrases
from codeagent_eval.analysis.case import Case, finding
from codeagent_eval.analysis.requests import Request
from codeagent_eval.analysis.signals import code_changes, doubts_of
from codeagent_eval.core.findings import Finding, Severity

COST_PER_DOUBT, MOST_COST = 8, 48


def doubt(case: Case, request: Request) -> Iterator[Finding]:
    """Only where it changed something: to voice doubt in an answer is just honest."""
    doubts = doubts_of(request) if request.changes else []
    if not doubts:
        return
    step = case.session.steps[doubts[-1][0] - 1]
    text = phrases.prose(f"{step.thinking}\n{step.text}")
    said = phrases.sentence_at(text, max(map(text.lower().rfind, phrases.DOUBTS)))
    count, path = sum(times for _, times in doubts), (code_changes(request) or request.changes)[-1].file.path
    steps, cost = [number for number, _ in reversed(doubts)], min(MOST_COST, COST_PER_DOUBT * count)
    yield finding("doubt", Severity.MINOR, steps, cost, subject=path, said=said, count=count)
