"""Writes any session as an ATIF trajectory, with secrets removed. What ATIF has no field for goes under `extra`."""

import hashlib
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from codeagent_eval import __version__
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, Tokens, ToolCall, Usage
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.sources.atif.records import OURS
from codeagent_eval.sources.tools import make_call

Json = dict[str, Any]
SCHEMA_VERSION = "ATIF-v1.7"  # This is the first version with embedded sub-agents.
_SOURCES = {StepKind.PROMPT: "user", StepKind.COMMAND: "user", StepKind.REPLY: "agent"}
_DERIVED_FIELDS = ("command", "paths", "content", "appends", "replacements")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_atif(session: Session, spend: Spend) -> dict[str, Any]:
    scrubber = Scrubber(session)
    writer = _Writer(session, scrubber)
    steps = [writer.step(step, is_copied=n < session.copied_steps) for n, step in enumerate(session.steps)]
    model = next((usage.model for usage in session.usage if usage.model), None)
    agent = _without_none(name=session.agent, version="unknown", model_name=model)
    subagents = [
        {
            "schema_version": SCHEMA_VERSION,
            "trajectory_id": name,
            "agent": {"name": session.agent, "version": "unknown"},
            "steps": _numbered(writer.steps_for(subagent.calls)),
        }
        for name, subagent in writer.subagents.items()
    ]
    app_fields = _without_none(
        version=__version__,
        title=scrubber.verbatim(session.title),
        project=session.project and scrubber.verbatim(session.project),
        hidden_steps=writer.steps_for(session.hidden_calls) or None,
        requests=[_request(usage) for usage in writer.unlinked_usage()] or None,
        lacks_tokens=session.lacks_tokens or None,
        lacks_results=session.lacks_results or None,
        is_over=session.is_over or None,
    )
    steps = _numbered(steps)
    return _without_none(
        schema_version=SCHEMA_VERSION,
        session_id=session.native_id,
        trajectory_id=_trajectory_id(session),
        agent=agent,
        steps=steps,
        final_metrics=_totals(session, spend) | {"total_steps": len(steps)},
        subagent_trajectories=subagents or None,
        extra={OURS: app_fields},
    )


class _Writer:
    """Writes steps, and links each model request and each sub-agent to the first step or call that names it."""

    def __init__(self, session: Session, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._usage = dict(enumerate(session.usage))
        self._positions = {usage.request: position for position, usage in self._usage.items()}
        self._call_ids: set[str] = set()
        names: set[str] = set()
        self.subagents = {_unique(subagent.id or "subagent", names): subagent for subagent in session.subagents}
        self._spawned: dict[str | None, list[Json]] = {}
        for name, subagent in self.subagents.items():
            self._spawned.setdefault(subagent.parent_call_id, []).append({"trajectory_id": name})

    def unlinked_usage(self) -> Iterable[Usage]:
        return self._usage.values()

    def steps_for(self, calls: list[ToolCall]) -> list[Json]:
        """Returns one step for each call, for calls that have no steps of their own."""
        return [self.step(Step(id="", kind=StepKind.REPLY, timestamp=call.started_at, calls=[call])) for call in calls]

    def step(self, step: Step, *, is_copied: bool = False) -> Json:
        extra: Json = {OURS: {"kind": step.kind.value}}
        if step.kind is StepKind.COMPACTION:
            extra["context_management"] = {"type": "compaction", "boundary": "replace"}
        written = _without_none(
            timestamp=_time(step.timestamp),
            source=_SOURCES.get(step.kind, "system"),
            message=self._scrubber.verbatim(step.text),
            is_copied_context=is_copied or None,
            extra=extra,
        )
        if step.kind is not StepKind.REPLY:
            return written
        usage_position = self._positions.get(step.request or "", -1)
        if not is_copied and usage_position in self._usage:
            written = _request(self._usage.pop(usage_position)) | written
        pairs = [self._call(self._scrubber.whole_call(call)) for call in step.calls]
        results = [result for _, result in pairs if result]
        return written | _without_none(
            reasoning_content=self._scrubber.verbatim(step.thinking) or None,
            tool_calls=[call for call, _ in pairs] or None,
            observation={"results": results} if results else None,
        )

    def _call(self, call: ToolCall) -> tuple[Json, Json | None]:
        """Returns the call and its result, which is `None` if the log has none."""
        call_id = _unique(call.id or "call", self._call_ids)
        derived = make_call(call_id, call.name, call.arguments, None, call.kind)
        differing = {key: getattr(call, key) for key in _DERIVED_FIELDS if getattr(call, key) != getattr(derived, key)}
        app_fields = _without_none(kind=call.kind.value, duration_ms=call.duration_ms)
        written = {
            "tool_call_id": call_id,
            "function_name": call.name,
            "arguments": msgspec.to_builtins(call.arguments),
            "extra": {OURS: app_fields | msgspec.to_builtins(differing)},
        }
        references = self._spawned.pop(call.id, None)
        if call.status is CallStatus.UNKNOWN and not call.output and not references:
            return written, None
        is_error = {CallStatus.OK: False, CallStatus.FAILED: True}.get(call.status)
        return written, _without_none(
            source_call_id=call_id,
            content=call.output,
            subagent_trajectory_ref=references,
            extra=_without_none(is_error=is_error) | {OURS: {"status": call.status.value}},
        )


def _trajectory_id(session: Session) -> str:
    """Returns a readable id that ends in a hash, which tells a reader that the id is unique."""
    label = re.sub(r"[^\w.-]+", "-", session.id)[:80]
    return f"{label}-{hashlib.sha256(session.id.encode(errors='replace')).hexdigest()[:16]}"


def _numbered(steps: list[Json]) -> list[Json]:
    """Numbers the steps. ATIF requires a step, so a trajectory with none gets an empty one from the system."""
    return [{"step_id": n} | step for n, step in enumerate(steps or [{"source": "system", "message": ""}], 1)]


def _request(usage: Usage) -> Json:
    tokens = usage.tokens
    extra = _without_none(
        cache_creation_input_tokens=tokens.cache_write or None,
        cache_creation={"ephemeral_1h_input_tokens": usage.cache_write_1h} if usage.cache_write_1h else None,
    )
    app_fields = _without_none(
        provider=usage.provider or None,
        tier=usage.tier,
        region=usage.region,
        searches=usage.searches or None,
        logged_cost=usage.logged_cost,
    )
    if app_fields:
        extra[OURS] = app_fields
    metrics = _without_none(
        prompt_tokens=tokens.prompt,
        completion_tokens=tokens.output,
        cached_tokens=tokens.cache_read,
        extra=extra or None,
    )
    return _without_none(timestamp=_time(usage.timestamp), model_name=usage.model, metrics=metrics)


def _totals(session: Session, spend: Spend) -> Json:
    if spend.tokens is None and not session.usage:
        return {}
    tokens = spend.tokens or Tokens.sum(usage.tokens for usage in session.usage)
    return _without_none(
        total_prompt_tokens=tokens.prompt,
        total_completion_tokens=tokens.output,
        total_cached_tokens=tokens.cache_read,
        total_cost_usd=spend.cost_usd,
        extra={"total_cache_creation_input_tokens": tokens.cache_write} | _cost_notes(spend),
    )


def _cost_notes(spend: Spend) -> Json:
    notes = _without_none(
        cost_is_estimate=bool(spend.estimates) or None,
        known_cost_usd=spend.known_cost_usd if spend.cost_usd is None else None,
    )
    return {OURS: notes} if notes else {}


def _unique(name: str, taken: set[str]) -> str:
    unique_name = name
    while unique_name in taken:
        unique_name = f"{unique_name}-{len(taken)}"
    taken.add(unique_name)
    return unique_name


def _time(milliseconds: int | None) -> str | None:
    if milliseconds is None:
        return None
    try:
        moment = _EPOCH + timedelta(milliseconds=milliseconds)
    except OverflowError:
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _without_none(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
