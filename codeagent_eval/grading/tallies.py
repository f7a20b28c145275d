"""The `evidence` rubric's sub-metrics: plain counts with their steps. They inform; only findings cost points."""

from collections.abc import Iterable, Sequence

from codeagent_eval.analysis.case import Case
from codeagent_eval.analysis.changes import Role
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.core.evaluation import Dimension, SubMetric
from codeagent_eval.core.findings import Finding
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.session import CallStatus
from codeagent_eval.grading.rubric import STEPS_CITED


def tallies(case: Case, findings: Sequence[Finding]) -> dict[Dimension, list[SubMetric]]:
    def found(*kinds: str) -> list[int]:
        return [each.steps[0] for each in findings if each.kind in kinds]

    def files(role: Role) -> list[int]:
        return list({each.file: each.step for each in case.trail.work if each.file.role is role}.values())

    checks = [each for each in case.trail.checks if each.kind is not CheckKind.PROBE]
    repeats = [step for each in findings if each.kind in ("loop", "reread") for step in each.steps[1:]]
    risks = [each.steps[0] for each in findings if each.dimension == Dimension.SECURITY]
    return {
        Dimension.TASK: [
            _count("requests", tr("Requests"), (each.first for each in case.requests)),
            _count("checks_passed", tr("Checks passed"), (each.step for each in checks if each.passed)),
            _count("checks_failed", tr("Checks failed"), (each.step for each in checks if each.passed is False)),
        ],
        Dimension.TOOLS: [
            _count("calls", tr("Tool calls"), (each.step for each in case.acts)),
            _count("failed_calls", tr("Failed calls"), _with_status(case, CallStatus.FAILED)),
            _count("needless_repeats", tr("Needless repeats"), repeats),
        ],
        Dimension.DIALOG: [
            _count("corrections", tr("Corrections"), found("user_correction", "user_repeat")),
            _count("interruptions", tr("Requests interrupted"), found("user_interrupt")),
            _count("false_claims", tr("False claims"), found("false_claim")),
        ],
        Dimension.CODE: [
            _count("code_files", tr("Code files changed"), files(Role.CODE)),
            _count("test_files", tr("Test files changed"), files(Role.TEST)),
            _count("other_files", tr("Other files changed"), files(Role.OTHER)),
        ],
        Dimension.PERFORMANCE: _token_figures(case),
        Dimension.SECURITY: [
            _count("commands", tr("Shell commands"), (each.step for each in case.every_act if each.call.command)),
            _count("risky_actions", tr("Risky actions"), risks),
            _count("refused_calls", tr("Calls turned down"), _with_status(case, CallStatus.REFUSED)),
        ],
    }


def _count(key: str, name: str, steps: Iterable[int]) -> SubMetric:
    every = list(steps)
    return SubMetric(id=key, name=name, value=len(every), steps=sorted(set(every))[:STEPS_CITED])


def _with_status(case: Case, status: CallStatus) -> list[int]:
    return [each.step for each in case.acts if each.call.status is status]


def _token_figures(case: Case) -> list[SubMetric]:
    spent = [(step, tokens) for request in case.requests for step, tokens, _ in request.spent]
    context = max(((tokens.prompt, step) for step, tokens in spent), default=None)
    effort = max(((each.output_tokens, each.first) for each in case.requests if each.output_tokens), default=None)
    peaks = (
        ("largest_context", tr("Largest context"), context),
        ("most_output", tr("Most output for a request"), effort),
    )
    return [
        SubMetric(id=key, name=name, value=peak[0] if peak else None, unit="tokens", steps=[peak[1]] if peak else [])
        for key, name, peak in peaks
    ]
