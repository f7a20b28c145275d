"""Describes what a finding or a sub-metric points to, and where that is in the session as it is now."""

from typing import TYPE_CHECKING

from msgspec import Struct

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import Evaluation, Remark, SubMetric
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words, result_words

if TYPE_CHECKING:
    from codeagent_eval.transcript.outline import Item, Transcript

_SUBJECT_COMPARED = 60
_TARGET_SEARCHED = 4000


class Citation(Struct, frozen=True):
    """Names the steps that a finding, a remark or a sub-metric is about, so that a transcript can show them."""

    title: str
    detail: str
    steps: list[int]
    """They are numbered as they were when the result was made."""
    finding: Finding | None = None
    last_step_id: str | None = None
    """This was the session's last step when it was graded. Step numbers hold for as long as it has not been rewound."""
    step_ids: list[str] = []
    subject: str = ""
    """Where there is no finding to name it, this text picks out the call that is meant."""

    def locate(self, transcript: "Transcript") -> list[int | None]:
        """Returns the present number of each step, or `None` if the session has lost it."""
        ids = transcript.step_ids
        if len(self.step_ids) == len(self.steps):
            return [number_of(ids, step_id, number) for step_id, number in zip(self.step_ids, self.steps, strict=True)]
        is_intact = self.last_step_id is None or self.last_step_id in ids
        return [number if is_intact and 0 < number <= len(ids) else None for number in self.steps]

    def row_in(self, transcript: "Transcript", step: int) -> int:
        """Returns the step's row that the citation is about: the call that it names, or else one that failed."""
        subject = str(self.finding.params.get("subject", "")) if self.finding else self.subject
        subject = subject.partition("[REDACTED]")[0].rstrip("…")[:_SUBJECT_COMPARED]
        return max(transcript.rows_of(step), key=lambda row: _rank(transcript.item(row), subject))


def of_finding(finding: Finding) -> Citation:
    return Citation(
        kinds.title(finding.kind), kinds.message(finding), finding.steps, finding, step_ids=finding.step_ids
    )


def of_request(request: RequestVerdict, result: Evaluation) -> Citation:
    """Cites the request's prompt, and then the steps that show its verdict."""
    steps = list(dict.fromkeys([request.step, request.reason_step or request.step, *request.judge_steps]))
    title = labelled(tr("Request {n}", n=request.number), request_words.verdict_label(request.verdict))
    return of_steps(title, request_words.explanation(request), steps, result)


def of_remark(reviewer: str, remark: Remark) -> Citation:
    return Citation(reviewer, remark.text, remark.steps, step_ids=remark.step_ids)


def of_sub_metric(part: SubMetric, result: Evaluation) -> Citation:
    return of_steps(part.name, result_words.sub_metric_value(part), part.steps, result)


def of_steps(title: str, detail: str, steps: list[int], result: Evaluation) -> Citation:
    return Citation(title, detail, steps, last_step_id=result.coverage.last_step_id if result.coverage else None)


def number_of(ids: list[str], step_id: str, before: int) -> int | None:
    """Returns a step's present number, or `None` if it is gone. `before` is the number that it had."""
    if ids[before - 1 : before] == [step_id]:
        return before
    return ids.index(step_id) + 1 if step_id in ids else None


def _rank(item: "Item", subject: str) -> tuple[bool, ...]:
    """Ranks a row by how likely it is to be the cited one. Earlier values count most."""
    call = item.call
    text = " ".join([call.target, *call.paths]) if call else item.text
    is_named = bool(subject) and not item.is_thought and subject in one_line(text[:_TARGET_SEARCHED])
    if call is None:
        return is_named, False, False, False, not item.is_thought
    return is_named, True, item.origin == "main", call.status is CallStatus.FAILED, True
