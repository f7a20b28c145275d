"""Finds the clauses of a session's prompts that could be standing instructions."""

import re
import zlib
from collections.abc import Iterator

from codeagent_eval.analysis.reactions.message import is_question, split_message
from codeagent_eval.core.model.lessons import LessonKind, SessionSightings, Sighting
from codeagent_eval.core.model.session import Listing, StepKind
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.lessons.instructions import clauses
from codeagent_eval.lessons.instructions.meanings import Meaning, meaning_of
from codeagent_eval.lessons.seen import SeenSession

_LONGEST_PROMPT = 1500
_LONGEST_SENTENCE = 400
_LONGEST_RULE = 140
_MOST_IN_A_PROMPT = 4
_MOST_IN_A_SESSION = 12
_SHORTEST_FINGERPRINTED = 40
_MOST_FINGERPRINTS = 4
_DOCUMENT = lazy_pattern(r"(?m)^(?:#{1,4} |</?[a-z][\w-]*>|\*\*[^*\n]+\*\*)")
_POLITE_REQUEST = lazy_pattern(r"(?i)(?:\w+,? )?(?:can|could|would) you ")
_QUOTATION = lazy_pattern(r'"[^"\n]{20,}"|“[^”\n]{20,}”|「[^」\n]{10,}」')


def observe(seen: SeenSession) -> SessionSightings:
    session = seen.session
    if session.automated or session.listing is Listing.SUBAGENT:
        return SessionSightings()
    sightings: list[Sighting] = []
    for number, step in enumerate(session.steps[session.copied_steps :], session.copied_steps + 1):
        is_typed = step.kind is StepKind.PROMPT and len(step.text) <= _LONGEST_PROMPT
        # The first reading spares most sessions the search for their secrets.
        if is_typed and not _DOCUMENT.search(step.text) and any(map(_meanings, _sentences(step.text))):
            sightings += _sightings(seen.scrub(step.text), number, seen)
    sightings.sort(key=lambda sighting: not sighting.facts["insists"])
    return SessionSightings(sightings=sightings[:_MOST_IN_A_SESSION])


def _sentences(prompt: str) -> list[str]:
    return split_message(_QUOTATION.sub('"this"', prompt)).sentences


def _meanings(sentence: str) -> list[Meaning]:
    is_asking = is_question(sentence) and not _POLITE_REQUEST.match(sentence)
    if is_asking or len(sentence) > _LONGEST_SENTENCE or clauses.is_for_now(sentence):
        return []
    meanings = map(meaning_of, clauses.clauses_of(sentence))
    return [meaning for meaning in meanings if meaning and len(meaning.words) <= _LONGEST_RULE]


def _sightings(prompt: str, step: int, seen: SeenSession) -> Iterator[Sighting]:
    by_sentence = {sentence: _meanings(sentence) for sentence in _sentences(prompt)}
    found = {meaning.key: (meaning, sentence) for sentence, meanings in by_sentence.items() for meaning in meanings}
    if any(key.startswith("use:") for key in found):  # "Don't use npm, use pnpm" is one instruction.
        found = {key: pair for key, pair in found.items() if not key.startswith("avoid:")}
    if len(found) > _MOST_IN_A_PROMPT:
        return
    others = [text for text, meanings in by_sentence.items() if not meanings and len(text) >= _SHORTEST_FINGERPRINTED]
    fingerprints = " ".join(map(_fingerprint, others[:_MOST_FINGERPRINTS]))
    for meaning, sentence in found.values():
        insists = int(bool(clauses.INSISTS.search(sentence)))
        facts: dict[str, str | int] = {"words": meaning.words, "insists": insists, "beside": fingerprints}
        is_the_task = step <= seen.context.requests[0].last_reply and not others and not insists
        if meaning.is_chore and (is_the_task or clauses.is_sequence_of_steps(sentence)):
            facts["is_task_step"] = 1
        sighting = Sighting(kind=LessonKind.INSTRUCTION, key=meaning.key, step=step, facts=facts)
        is_only_a_correction = len(found) == 1 and not others and 2 * len(meaning.words) >= len(sentence)
        if is_only_a_correction and not meaning.is_chore:
            _add_waste(sighting, seen)
        yield sighting


def _fingerprint(sentence: str) -> str:
    """Returns a short code for a sentence, by which a template is known when it comes again with other numbers."""
    return f"{zlib.crc32(re.sub(r'[0-9a-f]*[0-9][0-9a-f]*', '', sentence).encode(errors='replace')):x}"


def _add_waste(sighting: Sighting, seen: SeenSession) -> None:
    """Adds the cost of a correction, up to the agent's first act on it. What follows may be the task going on."""
    request = seen.context.request_at(sighting.step)
    if request is not seen.context.requests[0] and request.last_reply > sighting.step:
        sighting.fix_step = request.step_calls[0].step if request.step_calls else request.last_reply
        sighting.wasted_usd, sighting.wasted_ms = seen.waste(sighting.step, sighting.fix_step)
