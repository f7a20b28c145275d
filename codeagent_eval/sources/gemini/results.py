"""Works out how a tool call ended. Gemini CLI calls a command a success whatever its exit code."""

from msgspec import UnsetType, json

from codeagent_eval.core.model.session import CallStatus, ToolKind
from codeagent_eval.sources import blocked_calls
from codeagent_eval.sources.gemini.records import Call, Content, parts_of, text_of

_OPENING = "<untrusted_context>"
_CLOSING = "</untrusted_context>"
_TRAILER_FIELDS = ("Exit Code", "Signal", "Background PIDs", "Process Group PGID")
_HARMLESS = ("0", "(none)", "null")
CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")
_NEVER_FINISHED = "Command was automatically cancelled"
BLOCKED_WORDINGS = blocked_calls.wordings(
    r"Tool execution (?:blocked: |denied by policy)",
    r'Tool execution for "[^\n]{1,500}" (?:denied by policy|requires user confirmation)',
    r"Command rejected|Command injection detected:|Command substitution using ",
)


def outcome(call: Call, kind: ToolKind) -> tuple[CallStatus, str]:
    output, error = output_and_error(call.result)
    text = "\n".join(filter(None, (output, error)))
    is_shell = kind is ToolKind.SHELL
    if blocked_calls.is_blocked(error or (output if is_shell else ""), BLOCKED_WORDINGS):
        return CallStatus.BLOCKED, text
    if call.status == "cancelled" or error.startswith(CANCELLED) or (is_shell and output.startswith(CANCELLED)):
        return CallStatus.REFUSED, text
    if call.status == "error" or error or (is_shell and _command_failed(output)):
        return CallStatus.FAILED, text
    return (CallStatus.OK if call.status == "success" or call.result else CallStatus.UNKNOWN), text


def is_masked(result: Content | UnsetType) -> bool:
    return output_and_error(result)[0].startswith("<tool_output_masked>")


def output_and_error(result: Content | UnsetType) -> tuple[str, str]:
    """Returns the two texts of a function's response. Qwen Code logs responses in the same form."""
    parts = parts_of(result)
    response = next((part.function_response.response for part in parts if part.function_response), text_of(parts))
    if isinstance(response, dict) and ("output" in response or "error" in response):
        return _plain(response.get("output")), _plain(response.get("error"))
    return _plain(response), ""


def _plain(value: object) -> str:
    if not isinstance(value, str):
        return json.encode(value).decode() if value else ""
    if value.startswith(_OPENING):
        return value.removeprefix(_OPENING).rstrip().removesuffix(_CLOSING).strip("\n")
    return value


def _command_failed(output: str) -> bool:
    """Tells from the fields that close the output whether a command failed.

    Such lines elsewhere may be its own output.
    """
    if output.startswith(_NEVER_FINISHED):
        return True
    fields: dict[str, str] = {}
    for line in reversed(output.rstrip().removesuffix(_CLOSING).rstrip().rsplit("\n", len(_TRAILER_FIELDS))):
        name, _, value = line.partition(": ")
        if name not in _TRAILER_FIELDS or name in fields:
            break
        fields[name] = value.strip()
    return any(fields.get(name, "0") not in _HARMLESS for name in ("Exit Code", "Signal"))
