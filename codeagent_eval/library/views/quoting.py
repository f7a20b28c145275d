"""Quotes the steps that a result cites. The session may have been renumbered, rewound or removed since."""

from contextlib import suppress
from functools import cached_property

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.evaluation import Evaluation, Remark
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import CallStatus, Session
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences, labelled
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import result_words
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.store import database, transcripts
from codeagent_eval.transcript import citations
from codeagent_eval.transcript.excerpts import excerpt_of
from codeagent_eval.transcript.labels import row_label, scrubbed
from codeagent_eval.transcript.outline import Item, RowOrigin, Transcript
from codeagent_eval.transcript.quotes import Evidence, Quote, QuotePart, Style

MAX_STEPS = 80
_STEPS_PER_CLAIM = 4
_CALLS_PER_STEP = 3
_HEADING_LENGTH = 120


def versions_of(library_ref: LibraryRef, session_id: str) -> list[Session]:
    """Returns the session as it is now, and the copy that was kept, which may hold steps that it has lost since."""
    found = []
    with suppress(InputError):
        found.append(inspection.load(library_ref, session_id)[0])
    with database.reading(library_ref.path) as store:
        kept = transcripts.load(store, session_id)
    return [*found, kept] if kept and not (found and found[0].steps == kept.steps) else found


def quote(result: Evaluation, versions: list[Session], scrubber: Scrubber) -> Evidence:
    if not (cited := _worth_quoting(result)):
        return Evidence()
    if not versions:
        return Evidence(notes=[tr("The session is gone and no copy of it was kept, so its steps cannot be quoted.")])
    sources = [_Source(version, result, scrubber) for version in versions]
    quotes = {}
    lost = []
    for step in cited[:MAX_STEPS]:
        if found := next(filter(None, (source.quote(step) for source in sources)), None):
            quotes[step] = found
        else:
            lost.append(step)
    notes = []
    if lost:
        steps = result_words.steps(sorted(lost))
        notes.append(tr("The session has changed since this result, so {steps} cannot be quoted.", steps=steps))
    if len(cited) > MAX_STEPS:
        notes.append(tr("Only the {n} most important of the cited steps are quoted.", n=MAX_STEPS))
    return Evidence(quotes, notes)


def _claims(result: Evaluation) -> list[Finding | Remark]:
    remarks = [remark for review in result.reviewers for remark in (*review.concerns, *review.findings)]
    return [*sorted(result.findings, key=lambda finding: finding.dismissed), *remarks]


def _worth_quoting(result: Evaluation) -> list[int]:
    """Orders the cited steps so that each claim gets one before any gets a second. A mere count gets one example."""
    lists = [claim.steps for claim in _claims(result)]
    lists += [request.judge_steps for request in result.requests if request.verdict.went_wrong]
    lists = [
        steps if len(steps) <= _STEPS_PER_CLAIM else [*steps[: _STEPS_PER_CLAIM - 1], steps[-1]] for steps in lists
    ]
    steps = [cited[turn] for turn in range(_STEPS_PER_CLAIM) for cited in lists if turn < len(cited)]
    steps += [result.outcome.step] if result.outcome and result.outcome.step else []
    steps += [part.steps[0] for metric in result.metrics for part in metric.sub_metrics if part.steps]
    return list(dict.fromkeys(steps))


class _Source:
    """Quotes steps from one version of the session."""

    def __init__(self, session: Session, result: Evaluation, scrubber: Scrubber) -> None:
        self._session = session
        self._result = result
        self._scrubber = scrubber
        self._ids = [step.id for step in session.steps]
        named = (claim for claim in _claims(result) if len(claim.steps) == len(claim.step_ids))
        self._cited_ids = {
            n: step_id for claim in named for n, step_id in zip(claim.steps, claim.step_ids, strict=True)
        }

    def quote(self, step: int) -> Quote | None:
        if not (now := self._locate(step)):
            return None
        findings = [finding for finding in self._result.findings if step in finding.steps]
        items, left_out = self._items(now, findings)
        parts = [self._part(item, findings) for item in items]
        notes = [
            trn("{n} more call in this step is not shown.", "{n} more calls in this step are not shown.", left_out)
            if left_out
            else "",
            tr("This is now step {n} of the session.", n=now) if now != step else "",
        ]
        return Quote(_gist(parts), parts, join_sentences(*notes))

    def _locate(self, step: int) -> int | None:
        if step in self._cited_ids:
            return citations.number_of(self._ids, self._cited_ids[step], step)
        return step if self._keeps_its_numbers and 0 < step <= len(self._ids) else None

    @cached_property
    def _keeps_its_numbers(self) -> bool:
        """Tells whether steps still have the numbers that they were cited by, so that a number alone is enough."""
        covered = self._result.coverage
        if covered and covered.last_step_id:
            last = self._session.messages[covered.steps - 1 : covered.steps]
            if [message.id for message in last] != [covered.last_step_id]:
                return False
        return all(self._ids[n - 1 : n] == [step_id] for n, step_id in self._cited_ids.items())

    @cached_property
    def _transcript(self) -> Transcript:
        return Transcript(self._session)

    def _items(self, now: int, findings: list[Finding]) -> tuple[list[Item], int]:
        """Returns the step's message and the calls that matter most, and how many calls that leaves out."""
        transcript = self._transcript
        items = {row: transcript.item(row) for row in transcript.rows_of(now)}
        meant = {citations.of_finding(finding).row_in(transcript, now) for finding in findings}
        calls = sorted(
            (row not in meant, item.origin is not RowOrigin.MAIN, item.call.status is not CallStatus.FAILED, row)
            for row, item in items.items()
            if item.call
        )
        hidden = {call[-1] for call in calls[max(_CALLS_PER_STEP, len(meant)) :]}
        return [item for row, item in items.items() if row not in hidden and not item.is_thought], len(hidden)

    def _part(self, item: Item, findings: list[Finding]) -> QuotePart:
        """Quotes one message or call. It is scrubbed before it is shortened, since half a secret is not recognised."""
        shown = scrubbed(item, self._scrubber)
        return QuotePart(row_label(shown, self._session.project), excerpt_of(shown, findings), item.has_failed)


def _gist(parts: list[QuotePart]) -> str:
    """Returns the one line that stands for a folded quote."""
    if not parts:
        return tr("Only thinking, which is not quoted")
    part = next((part for part in parts if part.has_failed), parts[-1])
    start = next((block.text for block in part.blocks[:1] if block.style is not Style.CAPTION), "")
    return one_line(labelled(part.heading, start) if start else part.heading, _HEADING_LENGTH)
