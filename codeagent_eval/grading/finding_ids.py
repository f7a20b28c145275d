"""Gives findings their ids. A dismissal stores only an id, so the way in which ids are made must never change."""

import zlib
from collections.abc import Iterator

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.registry import finding_kinds
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session, StepKind


def finding_id(finding: Finding, session: Session) -> str:
    """Returns a hash of the finding's kind, first step and subject."""
    step_id = session.steps[finding.steps[0] - 1].id
    return _hash(finding.kind, step_id, finding.params.get("subject"))


def apply_dismissals(findings: list[Finding], context: DetectorContext, dismissed_ids: frozenset[str]) -> None:
    """Marks the dismissed findings. One whose id has changed gets the dismissed id back, so that it can be restored."""
    if not dismissed_ids:
        return
    unmatched_ids = dismissed_ids - {finding.id for finding in findings}
    for finding in findings:
        if unmatched_ids and finding.id not in dismissed_ids and finding_kinds()[finding.kind].subject_can_change:
            finding.id = next(filter(unmatched_ids.__contains__, _possible_ids(finding, context)), finding.id)
        finding.dismissed = finding.id in dismissed_ids


def with_other_ids(
    ids: list[str], findings: list[Finding], context: DetectorContext, dismissed_ids: frozenset[str]
) -> list[str]:
    """Returns `ids` with every other dismissed id of the same findings, which may have been dismissed twice."""
    all_ids = set(ids)
    for finding in findings:
        if finding_kinds()[finding.kind].subject_can_change:
            own_ids = dismissed_ids.intersection(_possible_ids(finding, context))
            if not own_ids.isdisjoint(ids):
                all_ids |= own_ids
    return sorted(all_ids)


def _possible_ids(finding: Finding, context: DetectorContext) -> Iterator[str]:
    """Yields the ids that the finding may have had, with any changed file or a prompt as its subject."""
    request = context.request_at(finding.steps[0])
    steps = [context.session.steps[number - 1] for number in finding.steps]
    # An earlier version may have begun a request at any step that is not the agent's.
    steps += [step for step in request.steps if step.kind is not StepKind.REPLY]
    paths = context.shared(_changed_paths)
    for step in steps:
        for subject in (*paths, request.prompt, step.text):
            yield _hash(finding.kind, step.id, subject)


def _changed_paths(context: DetectorContext) -> list[str]:
    return list(dict.fromkeys(change.file.path for change in context.work_log.changes))


def _hash(kind: str, step_id: str, subject: str | int | None) -> str:
    identity = f"{kind}\n{step_id}\n{subject}"
    return f"{zlib.crc32(identity.encode(errors='replace')):08x}"
