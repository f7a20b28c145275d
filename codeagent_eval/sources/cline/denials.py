"""Recognises Cline's words for a call that the user or a rule kept from running."""

from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.sources import blocked_calls

_REFUSED = blocked_calls.wordings(
    r"(?:The user|User) (?:denied|rejected) th(?:e|is) ",
    r'Tool "[^\n"]{1,200}" was (?:denied by user|not approved)',
    r"Tool execution was cancelled because the user|Permission request was cancelled",
    r"(?:Command failed: )?(?:Command (?:was|execution) aborted|Run aborted)",
    r"Command cancelled\.|Command was cancelled by the user",
    r"Skipping tool [^\n]{0,500}due to user rejecting|Tool [^\n]{0,500}not executed due to user rejecting",
    r"Task was interrupted before this tool call could be completed",
)
_BLOCKED = blocked_calls.wordings(
    r"Command not executed: [^\n]{1,500} blocked in plan mode",
    r"Tool '\w+' is not available in PLAN MODE",
    r"Tool [^\n]{1,200} (?:was blocked by a runtime hook|is disabled by policy)",
    r'Tool "[^\n"]{1,200}" requires approval|Tool approval requires an interactive session',
    r"Permission request failed",
    r"Command execution blocked by CLINE_COMMAND_PERMISSIONS",
    r"Access to [^\n]{1,1000} is blocked by the \.clineignore",
)
_ADDED_TO_REFUSALS = "NOT a tool or system failure"


def denial(error: str) -> CallStatus | None:
    """Returns the status of a call that the error says was refused or blocked, or else `None`."""
    if blocked_calls.is_blocked(error, _BLOCKED):
        return CallStatus.BLOCKED
    if blocked_calls.is_blocked(error, _REFUSED) or _ADDED_TO_REFUSALS in error[-100:]:
        return CallStatus.REFUSED
    return None
