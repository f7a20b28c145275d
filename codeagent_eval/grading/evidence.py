"""Implements the `evidence` rubric: each score is 100 minus what its findings cost. See docs/scoring.md."""

from copy import copy

from msgspec import Struct, structs

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.detectors.defects import discount_dismissed_reports
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.session_analysis import SessionAnalysis, analyse
from codeagent_eval.analysis.verdicts.costs import add_costs
from codeagent_eval.analysis.verdicts.describing import describe, describe_rework
from codeagent_eval.core.model.changes import GitEvidence
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Outcome, Severity
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction import excerpt, redact
from codeagent_eval.core.text.grades import to_score, weighted_score
from codeagent_eval.grading.caps import capped, has_positive_evidence
from codeagent_eval.grading.counts import count_sub_metrics
from codeagent_eval.grading.finding_ids import apply_dismissals, finding_id
from codeagent_eval.grading.penalties import deduct_points
from codeagent_eval.grading.rubric import WEIGHTS, Appraisal, Assessment

_PARAMETER_LENGTH = 100
_NO_SPEND = Spend(None, None)


class RulesGrade(Struct, frozen=True, gc=False):
    """Holds what the session list shows. It agrees with the full result, but is cheaper, since it has no messages."""

    score: int | None = None
    outcome: Outcome | None = None
    requests: list[RequestVerdict] = []
    """Unless there is an appraisal, only those with a reported defect have any text."""
    kinds: tuple[str, ...] = ()
    """These are the kinds of the findings that count against the session, the most severe first."""
    severity: Severity | None = None
    """This is the severity of the most severe finding."""
    last_serious_step_id: str | None = None
    """This is the last step of any major or critical finding."""
    awaits_syntax_check: bool = False
    has_work: bool = False
    """This is true if the session changed a file or made a commit."""
    appraisal: Appraisal | None = None
    detected: list[Finding] | None = None
    """This is what `detected_findings` would return, or `None` if the conditions may have changed that."""


def rules_grade(
    session: Session, conditions: Conditions, spend: Spend = _NO_SPEND, *, worded: bool = False
) -> RulesGrade:
    """Grades a session for the list. `worded` adds the full appraisal, from the same run of the detectors."""
    if not session.has_agent_activity:
        return RulesGrade()
    analysis = _detect(session, conditions)
    detected = _unweighed_findings(analysis, conditions)
    scores = _score_dimensions(analysis, conditions)
    overall = weighted_score((scores[dimension], WEIGHTS[dimension]) for dimension in Dimension)
    score, _ = capped(
        overall, analysis.findings, has_evidence=has_positive_evidence(analysis.outcome, analysis.verdicts)
    )
    if not worded:
        add_costs(analysis.verdicts, analysis.context, spend)
        describe_rework(analysis.verdicts, analysis.context)
    counted = [
        finding for finding in analysis.findings if not finding.dismissed and finding.severity is not Severity.INFO
    ]
    serious_steps = [max(finding.steps) for finding in counted if finding.severity is not Severity.MINOR]
    return RulesGrade(
        score=score,
        outcome=analysis.outcome,
        requests=analysis.verdicts,
        kinds=tuple(dict.fromkeys(finding.kind for finding in counted)),
        severity=counted[0].severity if counted else None,
        last_serious_step_id=session.steps[max(serious_steps) - 1].id if serious_steps else None,
        awaits_syntax_check=analysis.awaits_syntax_check,
        has_work=any(request.has_changes for request in analysis.verdicts)
        or bool(analysis.context.work_log.last_commit),
        appraisal=_appraisal(session, spend, analysis, scores) if worded else None,
        detected=detected,
    )


def appraise(session: Session, spend: Spend, conditions: Conditions) -> Appraisal:
    return appraise_analysis(analyse(session, conditions), spend, conditions)


def appraise_analysis(found: SessionAnalysis, spend: Spend, conditions: Conditions) -> Appraisal:
    """Appraises a session from its analysis, whose findings stay as the detectors gave them."""
    analysis = _identified(structs.replace(found, findings=_copies(found.findings)))
    return _appraisal(analysis.context.session, spend, analysis, _score_dimensions(analysis, conditions))


def _appraisal(
    session: Session, spend: Spend, analysis: SessionAnalysis, scores: dict[Dimension, int | None]
) -> Appraisal:
    for finding in analysis.findings:
        _add_messages(finding, session)
    add_costs(analysis.verdicts, analysis.context, spend)
    describe(analysis.verdicts, analysis.context, analysis.findings)
    counted = [finding for finding in analysis.findings if not finding.dismissed]
    assessments = {}
    counts = count_sub_metrics(analysis.context, counted)
    for dimension in Dimension:
        own = [finding for finding in counted if finding.dimension == dimension]
        reasons = [finding.message for finding in own]
        assessments[dimension] = Assessment(scores[dimension], counts[dimension], reasons, _suggestions(own))
    return Appraisal(assessments, _suggestions(counted), analysis.findings, analysis.outcome, analysis.verdicts)


def weighed_analysis(session: Session, conditions: Conditions) -> SessionAnalysis:
    """Returns the analysis with its findings identified, weighed and dismissed, but neither worded nor redacted."""
    analysis = _detect(session, conditions)
    _score_dimensions(analysis, conditions)
    return analysis


def detected_findings(session: Session) -> list[Finding]:
    """Returns the findings with their ids, before they are weighed against each other or worded."""
    return _detect(session, Conditions()).findings if session.has_agent_activity else []


def _detect(session: Session, conditions: Conditions) -> SessionAnalysis:
    return _identified(analyse(session, conditions))


def _identified(analysis: SessionAnalysis) -> SessionAnalysis:
    """Gives the findings their ids, and for a redacted copy restores those that the original log had."""
    session = analysis.context.session
    for finding in analysis.findings:
        finding.id = finding_id(finding, session)
    if changes := session.finding_changes:
        false_ids = set(changes.false_ids)
        analysis.findings = [finding for finding in analysis.findings if finding.id not in false_ids]
        analysis.findings += [copy(finding) for finding in changes.hidden if finding.kind in finding_kinds()]
    return analysis


def _unweighed_findings(analysis: SessionAnalysis, conditions: Conditions) -> list[Finding] | None:
    """Copies the findings before weighing changes them, if they are those that no conditions would give."""
    is_overruled = conditions.corrections or conditions.readings or not conditions.git.has_same_verdicts(GitEvidence())
    if is_overruled or analysis.awaits_syntax_check or conditions.now:
        return None
    return _copies(analysis.findings)


def _copies(findings: list[Finding]) -> list[Finding]:
    return [structs.replace(finding, params=dict(finding.params)) for finding in findings]


def _score_dimensions(analysis: SessionAnalysis, conditions: Conditions) -> dict[Dimension, int | None]:
    """Weighs, dismisses and sorts the analysis's findings, and returns the score of each dimension."""
    session = analysis.context.session
    for finding in analysis.findings:
        finding.dimension = finding_kinds()[finding.kind].dimension.value
    apply_dismissals(analysis.findings, analysis.context, conditions.dismissed)
    discount_dismissed_reports(analysis.findings)
    lost = deduct_points(analysis.findings, analysis.context.requests)
    analysis.findings.sort(key=lambda finding: (-finding.severity.rank, finding.steps[0]))
    scores: dict[Dimension, int | None] = {dimension: to_score(100 - lost.get(dimension, 0)) for dimension in Dimension}
    if not session.usage and Dimension.PERFORMANCE not in lost:
        scores[Dimension.PERFORMANCE] = None
    if session.lacks_results and Dimension.TOOLS not in lost:
        scores[Dimension.TOOLS] = None
    return scores


def _add_messages(finding: Finding, session: Session) -> None:
    """Fills in the finding's step ids, message and suggestion, and makes its parameters safe to show."""
    finding.step_ids = [session.steps[number - 1].id for number in finding.steps]
    finding.params = {
        key: _parameter_excerpt(value) if isinstance(value, str) else value for key, value in finding.params.items()
    }
    finding.message = kinds.message(finding)
    finding.suggestion = kinds.suggestion(finding)


def _parameter_excerpt(text: str) -> str:
    """Returns a short, redacted line in which line breaks are marked, so that two commands do not read as one."""
    # Redaction needs the original lines, so it comes first.
    lines = redact(text.lstrip()[: _PARAMETER_LENGTH + 600]).splitlines()
    return excerpt(" ↵ ".join(filter(str.strip, lines)), _PARAMETER_LENGTH)


def _suggestions(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.suggestion for finding in findings if finding.severity is not Severity.INFO))
