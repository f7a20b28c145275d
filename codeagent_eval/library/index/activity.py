"""Packs what the monitor counts of a session."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import starmap
from operator import itemgetter
from typing import TYPE_CHECKING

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

_NAME_LENGTH = 200
_NOTE_LENGTH = 160
_MAX_RETRIES = 1_000_000
_Placed = tuple[ToolCall, int, int, int | None]
"""It holds a call, its time, its model's number and its step."""


class _Names(dict[str | None, int]):
    def __missing__(self, name: str | None) -> int:
        self[name] = len(self)
        return self[name]


def pack_activity(session: Session, otherwise_at: int | None) -> Activity:
    """Returns the session's packed records. What has no time of its own is put at `otherwise_at`, as its spend is."""
    return _Packer(session, otherwise_at or UNKNOWN).pack()


def scrubbed_notes(session: Session, scrubber: "Scrubber") -> dict[str, str]:
    """Maps each stored error line to one that may leave the machine, since indexing does not learn all secrets."""
    plain = msgspec.json.decode(_Packer(session, UNKNOWN).pack().notes, type=list[Note])
    scrubbed = msgspec.json.decode(_Packer(session, UNKNOWN, scrubber).pack().notes, type=list[Note])
    return {before.text: after.text for before, after in zip(plain, scrubbed, strict=True)}


class _Packer:
    """Walks one session, and packs its turns, replies, calls and errors in the layouts of `store.activity`."""

    def __init__(self, session: Session, otherwise_at: int, scrubber: "Scrubber | None" = None) -> None:
        self._session = session
        self._otherwise_at = otherwise_at
        self._scrubber = scrubber
        self._copied = len(session.steps) if session.is_within_parent else session.copied_steps
        self._names = _Names({None: NO_NAME})
        # Where a log does not link a step to its request, the model is the one that answered last.
        self._model = self._names[next((request.model for request in session.usage if not request.subagent), None)]
        self._requests: list[tuple[int, int, int, int]] = []
        self._replies: list[bytes] = []
        self._calls: list[bytes] = []
        self._errors: list[tuple[int, bytes, Note]] = []

    def pack(self) -> Activity:
        session = self._session
        for turn in timing.turns(session):
            self._add_turn(turn)
        self._add_failures()
        models = {request.subagent: request.model for request in session.usage if request.subagent}
        for subagent in session.subagents:
            self._add_aside(subagent.calls, self._names[models.get(subagent.id)], CallOrigin.SUBAGENT)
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
        steps = self._session.steps
        copied = self._copied
        replies = {reply.step: reply for reply in turn.model_calls}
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
                (calls if number > copied else copies).append((call, call.started_at or at, self._model, number))
        if copies:
            self._add_calls(copies, CallOrigin.COPIED)
        self._add_calls(calls, CallOrigin.MAIN)
        if turn.first > copied and turn.is_work:
            self._add_request(turn)

    def _add_request(self, turn: timing.Turn) -> None:
        """Records a request. Work that resumes after a wait for the user belongs to the request before it."""
        at = turn.start or self._otherwise_at
        iterations = len(turn.model_calls)
        duration = _between(turn.start, turn.end) if iterations else UNKNOWN
        if self._requests and not turn.is_request:
            at, so_far, _, earlier = self._requests.pop()
            duration = UNKNOWN if UNKNOWN in (so_far, duration) else so_far + duration
            iterations += earlier
        self._requests.append((at, duration, self._model, iterations))

    def _add_aside(self, calls: Sequence[ToolCall], model: int, origin: CallOrigin) -> None:
        """Adds calls from outside the visible conversation, except those that a fork copied, as their times show."""
        copied = (step.timestamp for step in reversed(self._session.steps[: self._copied]))
        copied_until = next(filter(None, copied), 0)
        own = (
            [] if self._session.is_within_parent else [c for c in calls if not 0 < (c.started_at or 0) <= copied_until]
        )
        self._add_calls([(call, call.started_at or self._otherwise_at, model, None) for call in own], origin)

    def _add_calls(self, placed: list[_Placed], origin: CallOrigin) -> None:
        """Adds the calls of one turn, or of one sub-agent, and their errors."""
        pack = PACKERS["calls"]
        names = self._names
        failed = CallStatus.FAILED
        for position, (call, at, model, _) in enumerate(placed):
            duration = call.duration_ms
            if duration is None or duration < UNKNOWN or timing.is_wait(call):
                duration = UNKNOWN
            self._calls.append(pack(at, duration, model, names[call.name], STATUS_CODES[call.status], origin, position))
            if call.status is failed and origin is not CallOrigin.COPIED:
                self._add_failed_call(placed, position, origin)

    def _add_failed_call(self, placed: list[_Placed], position: int, origin: CallOrigin) -> None:
        call, at, model, step = placed[position]
        following = placed[position + 1][0] if position + 1 < len(placed) else None
        retry = following if following and _is_same(call, following) else None
        has_recovered = retry is not None and retry.status is CallStatus.OK
        error_class, line = self._failure_of(call)
        note = self._note(at, step, line, int(retry is not None), has_recovered)
        self._add_error(note, model, self._names[call.name], error_class, origin)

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
        for failure in session.own_failures:
            step = numbers.get(failure.step_id or "")
            retries = min(max(failure.retries, 0), _MAX_RETRIES)
            text = self._scrubber.text(failure.text) if self._scrubber else failure.text
            note = self._note(failure.timestamp or self._otherwise_at, step, text, retries, failure.recovered)
            model = self._names[failure.model] if failure.model else self._model
            origin = CallOrigin.SUBAGENT if failure.subagent else CallOrigin.MAIN
            self._add_error(note, model, NO_NAME, class_of_request(failure), origin, self._identity(note))

    def _identity(self, note: Note) -> int:
        """Returns a number that is the same in every copy of a failure, which a fork may hold past its last reply."""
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
    """Tells whether a call repeats another. For a shell call only the command counts."""
    if one.name != other.name or one.command != other.command:
        return False
    return bool(one.command) or (one.paths, one.arguments) == (other.paths, other.arguments)


def _between(start: int | None, end: int | None) -> int:
    return UNKNOWN if start is None or end is None or end < start else end - start


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
