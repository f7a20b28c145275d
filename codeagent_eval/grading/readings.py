"""Asks a judge for the reaction and the verdict of each request, and checks its answers."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.requests import RequestPlace, RequestReading, VerdictKind
from codeagent_eval.grading.answers import Sentence
from codeagent_eval.grading.citations import Citations, Steps
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.prompting import strict_schema

TOKENS_PER_REQUEST = 150


class _Entry(Struct, kw_only=True):
    # The evidence comes first, so that a model writes it before it commits to a label.
    request: int
    quote: Sentence | None = ""
    reason: Sentence = ""
    reaction: Literal["defect", "redirect", "none", "no_message"] | None = None
    about: int | None = 0
    verdict: Literal["needed_fix", "failed", "redirected", "answered", "accepted", "verified", "unverified"]
    steps: Steps = []


# The schema asks for a list of entries, but anything is decoded, so that a bad entry cannot spoil a review.
Entries = Annotated[Any, Meta(extra_json_schema={"type": "array", "items": strict_schema(_Entry)})]


def requests_to_read(digest: Digest, places: Sequence[RequestPlace]) -> str:
    """Returns the list that follows a digest, and tells the judge where each of its requests is."""
    lines = []
    for place in readable(digest, places).values():
        following = f"next message [{place.next_step}]" if place.next_step else "no next message"
        lines.append(f"Request {place.number}: prompt [{place.step}], {following}")
    return "\n".join(["Requests to read:", *lines]) if lines else "There are no requests to read."


def readable(digest: Digest, places: Sequence[RequestPlace]) -> dict[int, RequestPlace]:
    """Returns the requests that the digest shows and that the agent has finished, by number."""
    shown = (places[number - 1] for number in digest.requests)
    return {place.number: place for place in shown if not place.is_running}


def accepted_readings(entries: Any, citations: Citations, places: Sequence[RequestPlace]) -> list[RequestReading]:
    """Returns the entries that are well formed, are about a request that was shown, and cite a step that was."""
    shown = readable(citations.digest, places)
    readings: dict[int, RequestReading] = {}
    for value in entries if isinstance(entries, list) else []:
        try:
            entry = msgspec.convert(value, _Entry, strict=False)
        except msgspec.ValidationError:
            continue
        if entry.request in shown and (reading := _reading(entry, citations, places)):
            readings.setdefault(entry.request, reading)
    return list(readings.values())


def _reading(entry: _Entry, citations: Citations, places: Sequence[RequestPlace]) -> RequestReading | None:
    place = places[entry.request - 1]
    reason = citations.remark(entry.reason, entry.steps, entry.quote or "")
    has_reaction = entry.reaction not in (None, "no_message")
    if not reason.steps or (place.next_step and not has_reaction):
        return None
    reaction = Reaction(entry.reaction or "") if place.next_step else None
    verdict = VerdictKind(entry.verdict)
    about = None
    if reaction is Reaction.DEFECT:
        if entry.about and 0 < entry.about <= entry.request:
            about = places[entry.about - 1]
        elif verdict is VerdictKind.NEEDED_FIX:
            about = place
    return RequestReading(
        step_id=place.step_id,
        extent=place.extent,
        reaction=reaction,
        about_step_id=about.step_id if about else None,
        verdict=verdict,
        reason=reason.text,
        quote=reason.quote,
        step_ids=reason.step_ids,
    )
