"""Packs what the monitor counts of a session."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import starmap
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from codeagent_eval.analysis import timing
from codeagent_eval.analysis.errors import class_of_call, class_of_request
from codeagent_eval.core.model.session import CallStatus, Session, ToolCall
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.redaction.secret_files import names_secrets_file
from codeagent_eval.core.wording.error_classes import ErrorClass
from codeagent_eval.store.activity import NO_NAME, PACKERS, STATUS_CODES, UNKNOWN, Activity, CallOrigin, Note

if TYPE_CHECKING:
    from codeagent_eval.core.redaction.scrubbing import Scrubber

_NAME_LENGTH, _NOTE_LENGTH = 200, 160
_MOST_RETRIES = 1_000_000


class _Placed(NamedTuple):
    call: ToolCall
    at: int
    model: int
    step: int | None


class _Names(dict[str | None, int]):
    def __missing__(self, name: str | None) -> int:
        self[name] = len(self)
        return self[name]


def pack_activity(session: Session, otherwise_at: int | None) -> Activity:
    """What has no time of its own is put at `otherwise_at`, as its spend is."""
    return _Packer(session, otherwise_at or UNKNOWN).pack()


def scrubbed_notes(session: Session, scrubber: "Scrubber") -> dict[str, str]:
    """For the text of each note, one that may leave the machine. Indexing has no time to learn a session's secrets."""
    plain, scrubbed = (_Packer(session, UNKNOWN, each).pack().notes for each in (None, scrubber))
    pairs = zip(*(msgspec.json.decode(each, type=list[Note]) for each in (plain, scrubbed)), strict=True)
    return {before.text: after.text for before, after in pairs}


class _Packer:
    def __init__(self, session: Session, otherwise_at: int, scrubber: "Scrubber | None" = None) -> None:
        self._session, self._otherwise_at, self._scrubber = session, otherwise_at, scrubber
        self._copied = len(session.steps) if session.is_within_parent else session.copied_steps
        self._names = _Names({None: NO_NAME})
        # Where a log does not link a step to its request, the model is the one that answered last.
        self._model = self._names[next((each.model for each in session.usage if not each.subagent), None)]
        self._requests: list[tuple[int, int, int, int]] = []
        self._replies: list[bytes] = []
        self._calls: list[bytes] = []
        self._errors: list[tuple[int, bytes, Note]] = []

    def pack(self) -> Activity:
        session = self._session
        for turn in timing.turns(session):
            self._add_turn(turn)
        self._add_failures()
        models = {each.subagent: each.model for each in session.usage if each.subagent}
        for each in session.subagents:
            self._add_aside(each.calls, self._names[models.get(each.id)], CallOrigin.SUBAGENT)
        self._add_aside(session.hidden_calls, self._model, CallOrigin.REWOUND)
        self._errors.sort(key=itemgetter(0))
        return Activity(
            _json([(name or "")[:_NAME_LENGTH] for name in self._names]),
            b"".join(starmap(PACKERS["turns"], self._requests)),
            b"".join(self._replies),
            b"".join(self._calls),
            b"".join(record for _, record, _ in self._errors),
            _json([note for *_, note in self._errors]),
            _json(session.plan_limits) if session.plan_limits else None,
        )

    def _add_turn(self, turn: timing.Turn) -> None:
        steps, copied = self._session.steps, self._copied
        replies = {each.step: each for each in turn.model_calls}
        calls: list[_Placed] = []
        copies: list[_Placed] = []
        for number in range(turn.first, turn.last + 1):
            step = steps[number - 1]
            at = step.timestamp or self._otherwise_at
            if reply := replies.get(number):
                if reply.usage and reply.usage.model:
                    self._model = self._names[reply.usage.model]
                if number > copied:
                    self._replies.append(PACKERS["replies"](at, _between(reply.start, reply.end), self._model))
            for call in step.calls:
                (calls if number > copied else copies).append(_Placed(call, call.started_at or at, self._model, number))
        self._add_calls(copies, CallOrigin.COPIED)
        self._add_calls(calls, CallOrigin.MAIN)
        if turn.first > copied and turn.is_work:
            self._add_request(turn)

    def _add_request(self, turn: timing.Turn) -> None:
        """Work that resumes after a wait for the user belongs to the request before it."""
        at, iterations = turn.start or self._otherwise_at, len(turn.model_calls)
        duration = _between(turn.start, turn.end) if iterations else UNKNOWN
        if self._requests and not turn.is_request:
            at, so_far, _, earlier = self._requests.pop()
            duration, iterations = UNKNOWN if UNKNOWN in (so_far, duration) else so_far + duration, earlier + iterations
        self._requests.append((at, duration, self._model, iterations))

    def _add_aside(self, calls: Sequence[ToolCall], model: int, origin: CallOrigin) -> None:
        """Without those that a fork copied, which only their times show."""
        copied = (each.timestamp for each in reversed(self._session.steps[: self._copied]))
        copied_until = next(filter(None, copied), 0)
        own = (
            [] if self._session.is_within_parent else [c for c in calls if not 0 < (c.started_at or 0) <= copied_until]
        )
        self._add_calls([_Placed(each, each.started_at or self._otherwise_at, model, None) for each in own], origin)

    def _add_calls(self, placed: list[_Placed], origin: CallOrigin) -> None:
        """The calls of one turn, or of one sub-agent."""
        pack, names, has_failure = PACKERS["calls"], self._names, False
        for position, (call, at, model, _) in enumerate(placed):
            is_timed = call.duration_ms is not None and not timing.is_wait(call)
            duration = max(call.duration_ms or 0, UNKNOWN) if is_timed else UNKNOWN
            self._calls.append(pack(at, duration, model, names[call.name], STATUS_CODES[call.status], origin, position))
            has_failure |= call.status is CallStatus.FAILED
        for position, (call, at, model, step) in (
            enumerate(placed) if has_failure and origin is not CallOrigin.COPIED else ()
        ):
            if call.status is CallStatus.FAILED:
                retry = next(
                    (each.call for each in placed[position + 1 : position + 2] if _is_same(call, each.call)), None
                )
                error_class, line = self._failure_of(call)
                note = self._note(at, step, line, int(bool(retry)), bool(retry and retry.status is CallStatus.OK))
                self._add_error(note, model, names[call.name], error_class, origin)

    def _failure_of(self, call: ToolCall) -> tuple[ErrorClass, str]:
        if self._scrubber:
            call = self._scrubber.whole_call(call)
        elif names_secrets_file(call.target):  # whose values need not look like secrets
            from codeagent_eval.core.redaction.scrubbing.calls import masked_call

            call = masked_call(call, [])
        error_class, line = class_of_call(call)
        return error_class, line or call.target

    def _add_failures(self) -> None:
        session = self._session
        numbers = {step.id: number for number, step in enumerate(session.steps, 1)} if session.failures else {}
        for each in session.own_failures:
            step, retries = numbers.get(each.step_id or ""), min(max(each.retries, 0), _MOST_RETRIES)
            text = self._scrubber.text(each.text) if self._scrubber else each.text
            note = self._note(each.timestamp or self._otherwise_at, step, text, retries, each.recovered)
            model = self._names[each.model] if each.model else self._model
            origin = CallOrigin.SUBAGENT if each.subagent else CallOrigin.MAIN
            self._add_error(note, model, NO_NAME, class_of_request(each), origin, self._identity(note))

    def _identity(self, note: Note) -> int:
        """A fork is known to have copied up to a reply, but may also have copied a failure after that."""
        steps = self._session.steps
        request = next(filter(None, (steps[n].request for n in reversed(range(note.step or 0)))), None)
        digest = blake2b(_json([request, note.step_id, note.at]).encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little", signed=True) if request else 0

    def _note(self, at: int, step: int | None, text: str, retries: int, recovered: bool) -> Note:
        step_id = self._session.steps[step - 1].id if step else None
        return Note(at, step, step_id, excerpt(text, _NOTE_LENGTH), retries, recovered)

    def _add_error(
        self, note: Note, model: int, tool: int, kind: ErrorClass, origin: CallOrigin, identity: int = 0
    ) -> None:
        self._errors.append(
            (note.at, PACKERS["errors"](note.at, model, tool, kind, origin, note.retries, identity), note)
        )


def _is_same(one: ToolCall, other: ToolCall) -> bool:
    """A shell call's other arguments only describe it."""
    if one.name != other.name or one.command != other.command:
        return False
    return bool(one.command) or (one.paths, one.arguments) == (other.paths, other.arguments)


def _between(start: int | None, end: int | None) -> int:
    return UNKNOWN if start is None or end is None or end < start else end - start


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
