"""Has a judge read the rest of a long conversation, in parts, for the requests that its first digest left out."""

from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.requests import RequestReading
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Words, phrase, sentences, words_of
from codeagent_eval.grading.citations import Citations
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.judging import Judged, session_question
from codeagent_eval.grading.readings import Entries, accepted_readings, readable
from codeagent_eval.grading.reviewers import TASK_ANALYST
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.questions import Question

_MAX_REPLY_TOKENS = 500
_ASKED_AT_ONCE = 4


class _Answer(Struct):
    requests: Entries


class Read(NamedTuple):
    """Holds the readings of a whole conversation, and a note on any requests that were left to the rules."""

    readings: list[RequestReading]
    dropped_citations: int
    notes: list[Words]


def part_questions(judge_input: JudgeInput, tier: Tier) -> list[Question[_Answer]]:
    """Returns a question for each further part. In the panel, they go to the task analyst's model."""
    parts = _parts(judge_input, tier)
    return [
        session_question(
            tr("Requests, part {n} of {all}", n=number, all=len(parts) + 1),
            "reading",
            _Answer,
            digests,
            _MAX_REPLY_TOKENS,
            role=TASK_ANALYST.id if tier is Tier.PANEL else "",
            places=judge_input.places,
        )
        for number, digests in enumerate(parts, 2)
    ]


def read_parts(judge_input: JudgeInput, judged: Judged, model_session: ModelSession) -> Read:
    """Adds the parts' readings to those of the tier that answered. A part that fails leaves the others standing."""
    tier = judged.result.tier
    parts = _parts(judge_input, tier)
    questions = part_questions(judge_input, tier)
    readings = {reading.step_id: reading for reading in judged.result.readings}
    by_position: dict[int, list[RequestReading]] = {}
    errors: list[ModelError] = []
    dropped = 0
    # A few are asked at a time, so that a budget pays for as many as it can, and a spent quota stops the rest.
    for start in range(0, len(questions), _ASKED_AT_ONCE):
        try:
            for offset, outcome in model_session.ask(questions[start : start + _ASKED_AT_ONCE]):
                if isinstance(outcome, ModelError):
                    errors.append(outcome)
                    continue
                citations = Citations(parts[start + offset][outcome.position])
                by_position[start + offset] = accepted_readings(outcome.value.requests, citations, judge_input.places)
                dropped += citations.dropped
        except ModelError as refusal:
            errors.append(refusal)
        if any(error.is_over_budget or error.stops_all for error in errors):
            break
    for position in sorted(by_position):
        for reading in by_position[position]:
            readings.setdefault(reading.step_id, reading)
    in_order = [readings[place.step_id] for place in judge_input.places if place.step_id in readings]
    unread = [place.number for place in judge_input.places if place.step_id not in readings and not place.is_running]
    notes = [_unread_note(unread, errors)] if unread and (readings or errors) else []
    return Read(in_order, dropped, notes)


def _parts(judge_input: JudgeInput, tier: Tier) -> list[list[Digest]]:
    parts = judge_input.parts if tier is Tier.PANEL else judge_input.single_parts
    return [digests for digests in parts if readable(digests[0], judge_input.places)]


def _unread_note(numbers: list[int], errors: list[ModelError]) -> Words:
    note = phrase(
        mark("The judge gave no reading of these requests, so they stay with the rules: {list}."), list=_ranges(numbers)
    )
    return sentences(note, words_of(errors[-1])) if errors else note


def _ranges(numbers: list[int]) -> str:
    """Returns rising numbers as text such as "2, 5–9"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
