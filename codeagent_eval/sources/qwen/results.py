"""Works out how a tool call ended. Qwen Code calls some commands a success although their exit code is not 0."""

import re
from contextlib import suppress

import msgspec

from codeagent_eval.core.model.session import CallStatus, ToolCall
from codeagent_eval.sources import blocked_calls, jsonl
from codeagent_eval.sources.gemini.records import Part
from codeagent_eval.sources.gemini.results import CANCELLED, output_and_error
from codeagent_eval.sources.qwen.records import CallResult

# A sub-agent's log has no type of error, so only these words tell that its call was blocked.
_BLOCKED = blocked_calls.wordings(
    r'This "[^"\n]{1,200}" invocation was denied by permission rules',
    r"Qwen Code requires permission to use [^\n]{1,500}, but that permission was declined",
    r"Tool (?:execution )?blocked by (?:plan mode|hook|host policy)|Tool invocation denied by host policy",
    r'Blocked by auto mode policy|Permission denied by hook|Tool "[^"\n]{1,200}" is blocked by ',
)
_TRAILER = re.compile(r"\nExit Code: (\S+)\nSignal: (\S+)(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \S+)?")
_NOTHING = "(none)"


class _ShellDisplay(msgspec.Struct, rename="camel"):
    exit_code: int | None = None


_SHELL_DISPLAY = msgspec.json.Decoder(_ShellDisplay)


def outcome(call: ToolCall, response: Part, result: CallResult) -> tuple[CallStatus, str]:
    output, error = output_and_error(response)
    text = "\n".join(filter(None, (output, error)))
    if result.error_type == "execution_denied" or blocked_calls.is_blocked(error, _BLOCKED):
        return CallStatus.BLOCKED, text
    if result.status == "cancelled" or (error if call.command is None else text).startswith(CANCELLED):
        return CallStatus.REFUSED, text
    has_failed = result.status == "error" or bool(error)
    if call.command is not None:
        text, ended_badly = _command_output(call.command, text)
        has_failed = has_failed or ended_badly or text.startswith("Command timed out after") or _has_exit_code(result)
    return (CallStatus.FAILED if has_failed else CallStatus.OK), text


def _command_output(command: str, report: str) -> tuple[str, bool]:
    """Returns a command's report without its empty fields and the command itself, and whether it shows a failure."""
    body = report.removeprefix(f"Command: {command}\n")
    if body.startswith("Directory: "):
        body = body.partition("\n")[2].removeprefix("Output: ")
    # Advice may follow the closing fields, and the command's own output may imitate them further up.
    trailer = _TRAILER.match(body, max(0, body.rfind("\nExit Code: ")))
    if not trailer:
        return body, False
    printed = body[: trailer.start()].removesuffix(f"\nError: {_NOTHING}")
    fields = zip(("Exit Code", "Signal"), trailer.groups(), strict=True)
    faults = [f"{name}: {value}" for name, value in fields if value not in ("0", _NOTHING)]
    lines = ["" if printed == "(empty)" else printed, *faults, body[trailer.end() :].strip()]
    return "\n".join(filter(None, lines)), bool(faults)


def _has_exit_code(result: CallResult) -> bool:
    """Tells whether the displayed result, which outlasts a shortened report, has an exit code other than 0."""
    with suppress(ValueError):  # Older versions display plain text.
        return bool(jsonl.decode(bytes(result.result_display), _SHELL_DISPLAY).exit_code)
    return False
