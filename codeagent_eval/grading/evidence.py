"""The `evidence` rubric: every score is 100 less what its findings cost. See docs/scoring.md."""

from copy import copy

from msgspec import Struct

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.analysis.session_analysis import SessionAnalysis, analyse
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Outcome, Severity
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction import excerpt, redact
from codeagent_eval.core.text.grades import to_score, weighted_score
from codeagent_eval.grading.caps import capped
from codeagent_eval.grading.finding_ids import apply_dismissals, finding_id
from codeagent_eval.grading.penalties import charge
from codeagent_eval.grading.rubric import WEIGHTS, Appraisal, Assessment
from codeagent_eval.grading.tallies import tallies

_PARAMETER_LENGTH = 100


class RulesGrade(Struct, frozen=True, gc=False):
    """What the list shows of a session. It is the same as in the full result, without the cost of any wording."""

    score: int | None = None
    outcome: Outcome | None = None
    kinds: tuple[str, ...] = ()
    """Of the findings that count against it, the gravest first."""
    severity: Severity | None = None
    """Of the gravest."""
    last_serious_step_id: str | None = None
    """Of the latest major or critical finding."""
    awaits_syntax_check: bool = False
    appraisal: Appraisal | None = None


def rules_grade(session: Session, conditions: Conditions, *, worded: bool = False) -> RulesGrade:
    """`worded` adds the full appraisal, from the same run of the detectors."""
    if not session.has_agent_activity:
        return RulesGrade()
    found, scores = _scored(session, conditions)
    score, _ = capped(weighted_score((scores[each], WEIGHTS[each]) for each in Dimension), found.findings)
    counted = [each for each in found.findings if not each.dismissed and each.severity is not Severity.INFO]
    serious = [max(each.steps) for each in counted if each.severity is not Severity.MINOR]
    return RulesGrade(
        score,
        found.outcome,
        tuple(dict.fromkeys(each.kind for each in counted)),
        counted[0].severity if counted else None,
        session.steps[max(serious) - 1].id if serious else None,
        found.awaits_syntax_check,
        _appraisal(session, found, scores) if worded else None,
    )


def appraise(session: Session, _: Spend, conditions: Conditions) -> Appraisal:
    return _appraisal(session, *_scored(session, conditions))


def _appraisal(session: Session, found: SessionAnalysis, scores: dict[Dimension, int | None]) -> Appraisal:
    for finding in found.findings:
        _word(finding, session)
    counted = [each for each in found.findings if not each.dismissed]
    assessments, counts = {}, tallies(found.context, counted)
    for dimension in Dimension:
        own = [each for each in counted if each.dimension == dimension]
        reasons = [each.message for each in own]
        assessments[dimension] = Assessment(scores[dimension], counts[dimension], reasons, _advice(own))
    return Appraisal(assessments, _advice(counted), found.findings, found.outcome)


def detected_findings(session: Session) -> list[Finding]:
    """Returns the findings with their ids, before they are weighed against each other or worded."""
    return _detected(session, Conditions()).findings if session.has_agent_activity else []


def _detected(session: Session, conditions: Conditions) -> SessionAnalysis:
    found = analyse(session, conditions)
    for finding in found.findings:
        finding.id = finding_id(finding, session)
    if changes := session.finding_changes:
        false_ids = set(changes.false_ids)
        found.findings = [each for each in found.findings if each.id not in false_ids]
        found.findings += [copy(each) for each in changes.hidden if each.kind in finding_kinds()]
    return found


def _scored(session: Session, conditions: Conditions) -> tuple[SessionAnalysis, dict[Dimension, int | None]]:
    found = _detected(session, conditions)
    for finding in found.findings:
        finding.dimension = finding_kinds()[finding.kind].dimension.value
    apply_dismissals(found.findings, found.context, conditions.dismissed)
    lost = charge(found.findings, found.context.requests)
    found.findings.sort(key=lambda each: (-each.severity.rank, each.steps[0]))
    scores: dict[Dimension, int | None] = {each: to_score(100 - lost.get(each, 0)) for each in Dimension}
    if not session.usage and Dimension.PERFORMANCE not in lost:
        scores[Dimension.PERFORMANCE] = None
    return found, scores


def _word(finding: Finding, session: Session) -> None:
    finding.step_ids = [session.steps[number - 1].id for number in finding.steps]
    finding.params = {key: _shown(value) if isinstance(value, str) else value for key, value in finding.params.items()}
    finding.message, finding.suggestion = kinds.message(finding), kinds.suggestion(finding)


def _shown(text: str) -> str:
    """Lines stay apart, or two commands would read as one. Redaction needs them as they were, so it comes first."""
    lines = redact(text.lstrip()[: _PARAMETER_LENGTH + 600]).splitlines()
    return excerpt(" ↵ ".join(filter(str.strip, lines)), _PARAMETER_LENGTH)


def _advice(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(each.suggestion for each in findings if each.severity is not Severity.INFO))
