"""Describes a whole session, redacted, for the writers of an exported transcript."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import labelled, local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words
from codeagent_eval.transcript.labels import row_label, scrubbed
from codeagent_eval.transcript.markdown import rendered
from codeagent_eval.transcript.outline import Item, items_of
from codeagent_eval.transcript.passages import Passage

_GIST_LENGTH = 100


class RequestHeading(NamedTuple):
    title: str
    note: str
    went_wrong: bool


class Entry(NamedTuple):
    """Holds one message, thought or call."""

    label: str
    place: str
    """This is its step and its time."""
    passages: Sequence[Passage]
    is_prompt: bool
    is_folded: bool
    gist: str
    has_failed: bool


class ReadableTranscript(NamedTuple):
    title: str
    facts: list[str]
    entries: list[RequestHeading | Entry]


def readable(
    session: Session, title: str, requests: Sequence[RequestVerdict], scrubber: Scrubber
) -> ReadableTranscript:
    """Describes the session. The `scrubber` must have been made from it."""
    facts = [session.agent, scrubber.text(session.native_id), tr("Secrets are redacted.")]
    entries = list(_entries(session, {request.step: request for request in requests}, scrubber))
    return ReadableTranscript(one_line(scrubber.text(title)), facts, entries)


def _entries(
    session: Session, requests: dict[int, RequestVerdict], scrubber: Scrubber
) -> Iterator[RequestHeading | Entry]:
    for item in items_of(session):
        if request := requests.pop(item.step, None):
            yield _heading(request, scrubber)
        yield _entry(scrubbed(item.as_request() if request else item, scrubber), session.project)


def _heading(request: RequestVerdict, scrubber: Scrubber) -> RequestHeading:
    title = labelled(tr("Request {n}", n=request.number), request_words.verdict_label(request.verdict))
    reason = request_words.judge_reading(request) or request_words.reason(request)
    return RequestHeading(title, scrubber.text(reason), request.verdict.went_wrong)


def _entry(item: Item, project: str | None) -> Entry:
    call = item.call
    time = local_time(item.time) if item.time else ""
    gist = item.text
    if call:
        gist = "" if call.paths and not call.command else call.target  # The label already names the paths.
    return Entry(
        label=row_label(item, project),
        place=" · ".join(filter(None, [tr("Step {n}", n=item.step), time])),
        passages=rendered(item),
        is_prompt=item.is_prompt,
        is_folded=not item.is_message,
        gist=one_line(gist.lstrip()[: 4 * _GIST_LENGTH], _GIST_LENGTH),
        has_failed=item.has_failed,
    )
