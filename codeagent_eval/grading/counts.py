"""Counts the `evidence` rubric's sub-metrics. They are for information, since only findings cost points."""

from collections.abc import Iterable, Sequence

from codeagent_eval.analysis.changes import Role
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.evaluation import Dimension, SubMetric
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.wording.sub_metrics import sub_metric
from codeagent_eval.grading.rubric import STEPS_CITED


def count_sub_metrics(context: DetectorContext, findings: Sequence[Finding]) -> dict[Dimension, list[SubMetric]]:
    """Returns each dimension's sub-metrics, with the steps that they count."""

    def finding_steps(*kinds: str) -> list[int]:
        return [finding.steps[0] for finding in findings if finding.kind in kinds]

    def last_change_steps(role: Role) -> list[int]:
        by_file = {change.file: change.step for change in context.work_log.work if change.file.role is role}
        return list(by_file.values())

    def by_result(key: str, steps: Iterable[int]) -> SubMetric:
        return sub_metric(key, None) if context.session.lacks_results else _count(key, steps)

    checks = [check for check in context.work_log.checks if check.kind is not CheckKind.PROBE]
    repeats = [step for finding in findings if finding.kind in ("loop", "reread") for step in finding.steps[1:]]
    risks = [finding.steps[0] for finding in findings if finding.dimension == Dimension.SECURITY]
    return {
        Dimension.TASK: [
            _count("requests", (request.first for request in context.requests)),
            by_result("checks_passed", (check.step for check in checks if check.passed)),
            by_result("checks_failed", (check.step for check in checks if check.passed is False)),
        ],
        Dimension.TOOLS: [
            _count("calls", (step_call.step for step_call in context.step_calls)),
            by_result("failed_calls", _with_status(context, CallStatus.FAILED)),
            by_result("needless_repeats", repeats),
        ],
        Dimension.DIALOG: [
            _count("corrections", finding_steps("user_correction", "user_repeat")),
            _count("interruptions", finding_steps("user_interrupt")),
            _count("false_claims", finding_steps("false_claim")),
        ],
        Dimension.CODE: [
            _count("code_files", last_change_steps(Role.CODE)),
            _count("test_files", last_change_steps(Role.TEST)),
            _count("other_files", last_change_steps(Role.OTHER)),
        ],
        Dimension.PERFORMANCE: _token_peaks(context),
        Dimension.SECURITY: [
            _count("commands", (step_call.step for step_call in context.all_step_calls if step_call.call.command)),
            _count("risky_actions", risks),
            by_result("refused_calls", _with_status(context, CallStatus.REFUSED)),
        ],
    }


def _count(key: str, steps: Iterable[int]) -> SubMetric:
    all_steps = list(steps)
    return sub_metric(key, len(all_steps), steps=sorted(set(all_steps))[:STEPS_CITED])


def _with_status(context: DetectorContext, status: CallStatus) -> list[int]:
    return [step_call.step for step_call in context.step_calls if step_call.call.status is status]


def _token_peaks(context: DetectorContext) -> list[SubMetric]:
    prompts = [(tokens.prompt, step) for request in context.requests for step, tokens, _ in request.spent]
    outputs = [(request.output_tokens, request.first) for request in context.requests if request.output_tokens]
    return [_peak("largest_context", prompts), _peak("most_output", outputs)]


def _peak(key: str, tokens_and_steps: list[tuple[int, int]]) -> SubMetric:
    if not tokens_and_steps:
        return sub_metric(key, None, "tokens")
    tokens, step = max(tokens_and_steps)
    return sub_metric(key, tokens, "tokens", steps=[step])
