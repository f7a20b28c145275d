"""Reads a failed attempt from an `error`, a `stream_error`, or the end of a turn."""

import re
from typing import Any

from codeagent_eval.core.model.session import RequestFailure
from codeagent_eval.sources.codex.records import Payload, Record
from codeagent_eval.sources.requests import http_status, with_code
from codeagent_eval.sources.values import text

_ATTEMPT = re.compile(r"(?:Reconnecting|Re-connecting|retrying)\W{1,5}(\d{1,4})/\d", re.IGNORECASE)
_NOT_OF_REQUESTS = ("thread_rollback_failed", "sandbox_error", "active_turn_not_steerable")


def message_of(payload: Payload) -> str:
    return text(payload.message or (payload.error.get("message") if isinstance(payload.error, dict) else payload.error))


def attempt_number(payload: Payload) -> int | None:
    found = _ATTEMPT.search(payload.message or "")
    return int(found[1]) if found else None


def failure_of(record: Record, model: str | None, step_id: str | None) -> RequestFailure | None:
    """Returns the failed attempt, or `None` if the error is Codex's own and not a request's."""
    payload = record.payload
    inner: dict[str, Any] = payload.error if isinstance(payload.error, dict) else {}
    code = payload.codex_error_info or inner.get("codex_error_info")
    status = None
    if code and isinstance(code, dict):
        code, details = next(iter(code.items()))
        status = details.get("http_status_code") if isinstance(details, dict) else None
    if code in _NOT_OF_REQUESTS:
        return None
    # A retry's message is only "Reconnecting... 2/5".
    cause = text(payload.additional_details or inner.get("additional_details"))
    message = cause if cause and record.type == "stream_error" else f"{message_of(payload)} {cause}".strip()
    return RequestFailure(
        text=with_code(code, message),
        timestamp=record.at,
        status=http_status(status),
        model=model,
        step_id=step_id,
    )
