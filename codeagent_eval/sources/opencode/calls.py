"""Turns a tool part into a call, and decides how it really ended."""

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.sources import blocked_calls
from codeagent_eval.sources.opencode.records import Json, error_text, joined, objects
from codeagent_eval.sources.tools import make_call
from codeagent_eval.sources.values import mapping, moment, text

_REFUSALS = (
    "The user rejected permission",
    "The user dismissed this question",
    "Tool execution aborted",
    "Tool execution interrupted",
)
_REFUSAL_TYPES = ("aborted", "permission.rejected")
# The shell tool reports these only in a note after the command's output.
_STOPPED = "User aborted the command"
_TIMED_OUT = "tool terminated command after exceeding timeout"
_NOTE_LENGTH = 500
BLOCKED_WORDINGS = blocked_calls.wordings(r"The user has specified a rule", r"Permission denied: [a-z_]+\s*\Z")


def read_call(part: Json, fallback_id: str, *, aborted: bool) -> ToolCall:
    """Returns the call of a tool part. `aborted` says that the user stopped the reply that made the call."""
    state = mapping(part.get("state"))
    times = mapping(state.get("time") or part.get("time"))
    started = moment(times.get("start") or times.get("ran") or times.get("created"))
    ended = moment(times.get("end") or times.get("completed"))
    call_id = text(part.get("callID") or part.get("id")) or fallback_id
    call = make_call(call_id, text(part.get("tool") or part.get("name")) or "unknown", state.get("input"), started)
    output = text(state.get("output")) or joined(objects(state.get("content")), "text")
    call.output = "\n".join(filter(None, (error_text(state.get("error")), output)))
    call.status = _status(call, state, aborted)
    if started is not None and ended is not None and ended >= started:
        call.duration_ms = ended - started
    return call


def _status(call: ToolCall, state: Json, aborted: bool) -> CallStatus:
    metadata = mapping(state.get("metadata"))
    if state.get("status") == "error":
        if blocked_calls.is_blocked(call.output, BLOCKED_WORDINGS):
            return CallStatus.BLOCKED
        refused = (
            call.output.removeprefix("Error: ").startswith(_REFUSALS)
            or mapping(state.get("error")).get("type") in _REFUSAL_TYPES
            or metadata.get("interrupted") is True
            or (aborted and "abort" in call.output[:_NOTE_LENGTH].lower())
        )
        return CallStatus.REFUSED if refused else CallStatus.FAILED
    if state.get("status") != "completed":
        return CallStatus.REFUSED if aborted else CallStatus.UNKNOWN
    if "redacted" in metadata and call.kind is ToolKind.SHELL:  # `export --sanitize` removes the exit code
        return CallStatus.UNKNOWN
    code = metadata.get("exit")
    note = call.output[-_NOTE_LENGTH:] if call.kind is ToolKind.SHELL and code != 0 else ""
    if _STOPPED in note:
        return CallStatus.REFUSED
    # A null exit code is a process that a signal ended.
    killed = call.kind is ToolKind.SHELL and code is None and "exit" in metadata
    if killed and aborted:
        return CallStatus.REFUSED
    timed_out = _TIMED_OUT in note or metadata.get("timeout") is True
    failed = code not in (None, 0, "0") or killed or timed_out or call.name == "invalid"
    return CallStatus.FAILED if failed else CallStatus.OK
