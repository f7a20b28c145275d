"""The `evidence` rubric's sub-metrics: plain counts with their steps. They inform; only findings cost points."""

from collections.abc import Iterable, Sequence

from codeagent_eval.analysis.changes import Role
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.evaluation import Dimension, SubMetric
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.wording.sub_metrics import sub_metric
from codeagent_eval.grading.rubric import STEPS_CITED


def tallies(context: DetectorContext, findings: Sequence[Finding]) -> dict[Dimension, list[SubMetric]]:
    def found(*kinds: str) -> list[int]:
        return [each.steps[0] for each in findings if each.kind in kinds]

    def files(role: Role) -> list[int]:
        return list({each.file: each.step for each in context.work_log.work if each.file.role is role}.values())

    checks = [each for each in context.work_log.checks if each.kind is not CheckKind.PROBE]
    repeats = [step for each in findings if each.kind in ("loop", "reread") for step in each.steps[1:]]
    risks = [each.steps[0] for each in findings if each.dimension == Dimension.SECURITY]
    return {
        Dimension.TASK: [
            _count("requests", (each.first for each in context.requests)),
            _count("checks_passed", (each.step for each in checks if each.passed)),
            _count("checks_failed", (each.step for each in checks if each.passed is False)),
        ],
        Dimension.TOOLS: [
            _count("calls", (each.step for each in context.step_calls)),
            _count("failed_calls", _with_status(context, CallStatus.FAILED)),
            _count("needless_repeats", repeats),
        ],
        Dimension.DIALOG: [
            _count("corrections", found("user_correction", "user_repeat")),
            _count("interruptions", found("user_interrupt")),
            _count("false_claims", found("false_claim")),
        ],
        Dimension.CODE: [
            _count("code_files", files(Role.CODE)),
            _count("test_files", files(Role.TEST)),
            _count("other_files", files(Role.OTHER)),
        ],
        Dimension.PERFORMANCE: _token_figures(context),
        Dimension.SECURITY: [
            _count("commands", (each.step for each in context.all_step_calls if each.call.command)),
            _count("risky_actions", risks),
            _count("refused_calls", _with_status(context, CallStatus.REFUSED)),
        ],
    }


def _count(key: str, steps: Iterable[int]) -> SubMetric:
    every = list(steps)
    return sub_metric(key, len(every), steps=sorted(set(every))[:STEPS_CITED])


def _with_status(context: DetectorContext, status: CallStatus) -> list[int]:
    return [each.step for each in context.step_calls if each.call.status is status]


def _token_figures(context: DetectorContext) -> list[SubMetric]:
    spent = [(step, tokens) for request in context.requests for step, tokens, _ in request.spent]
    largest = max(((tokens.prompt, step) for step, tokens in spent), default=None)
    effort = max(((each.output_tokens, each.first) for each in context.requests if each.output_tokens), default=None)
    peaks = {"largest_context": largest, "most_output": effort}
    return [
        sub_metric(key, peak[0], "tokens", steps=[peak[1]]) if peak else sub_metric(key, None, "tokens")
        for key, peak in peaks.items()
    ]
