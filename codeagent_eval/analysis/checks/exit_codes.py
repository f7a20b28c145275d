"""Tells what the status of a whole script says about one command in it."""

from codeagent_eval.analysis.checks.check import CheckKind
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.core.model.session import CallStatus, ToolCall
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_ECHOED_CODE = lazy_pattern(r"(\d+)\W*\Z")
_SHOWS_THE_END = ("tail", "cat", "tee", "Select-Object", "Out-String", "Tee-Object")
_SEEN_ANYWAY = ("echo", "true", "printf", "Write-Host", "Write-Output", "Pop-Location")
_COMPLAINT = lazy_pattern(
    r"error|fail(?!\w*:? 0)|cannot|not |unable|undefined|denied|timed out|[✗✖×]|\w[:(]\d+[:,]|错误|失败|失敗|エラー"
)
_NO_FAILURES = lazy_pattern(r"\b0 (?:fail|error)")
_LONGEST_QUIET_OUTPUT = 4000
_LONGEST_BANNER = 4


def exited_well(call: ToolCall, rest: list[ShellCommand]) -> bool | None:
    """Tells whether `rest[0]` exited with 0, or returns `None` if the call's own status does not show that."""
    if len(rest) == 2 and rest[1].name == "echo" and rest[1].operator == ";" and "$?" in rest[1].text:
        code = _ECHOED_CODE.search(call.output[-100:])
        return code[1] == "0" if code else None
    if not rest[0].must_succeed or call.status is CallStatus.UNKNOWN:
        return None
    if call.status is CallStatus.OK:
        return True if call.output or "run_in_background" not in call.arguments else None
    return False if all(other.name in _SEEN_ANYWAY or other.operator == "|" for other in rest[1:]) else None


def is_quietly_fine(kind: CheckKind, call: ToolCall, rest: list[ShellCommand]) -> bool:
    """Recognises a compiler or linter that made no complaint, although nothing would have hidden one."""
    if kind not in (CheckKind.BUILD, CheckKind.LINT) or call.status is not CallStatus.OK:
        return False
    if rest[0].outputs or rest[0].is_guarded or len(call.output) > _LONGEST_QUIET_OUTPUT:
        return False
    if call.arguments.get("run_in_background") or "2>/dev/null" in (call.command or ""):
        return False
    is_short = call.output.strip().count("\n") < _LONGEST_BANNER
    for command in rest[1:]:
        if command.operator != "|":
            break
        if command.outputs or not (command.name in _SHOWS_THE_END or (command.name == "head" and is_short)):
            return False
    return _COMPLAINT.search(_NO_FAILURES.sub("", call.output.lower())) is None
