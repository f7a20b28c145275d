"""Works out how a tool call ended, from the marks on its result or else from its words."""

from codeagent_eval.core.model.session import CallStatus
from codeagent_eval.sources import blocked_calls
from codeagent_eval.sources.claude_code.records import Record
from codeagent_eval.sources.values import mapping, text

_REFUSALS = ("The user doesn't want to ", "[Request interrupted by user", "User chose to stay in plan mode")
_NO_OUTCOME = ("[Tool call interrupted", "[Tool call result not", "[Tool call did not", "[Agent call interrupted")
BLOCKED_WORDINGS = blocked_calls.wordings(
    r"Permission to (?:use|read|edit|write) .*? (?:has been|was) (?:auto-)?denied",
    r"Permission for this (?:action|tool use) (?:was|has been) denied",
    r"Permission denied by (?:\w+ )?hook",
    r"Claude requested permissions to |\[Tool call skipped: ",
    r"This (?:\w+ )?command (?:requires approval|contains multiple operations|uses shell operators)",
    r"(?:Contains|Command contains|Compound command contains) [^\n]{1,200}(?:approval|substitution|expansion)",
    r"(?:Hook )?PreToolUse:\S+ (?:hook (?:blocking )?error|denied this tool|hook stopped)",
    r"\S+ operation blocked by hook|Blocked by hook|Execution stopped by (?:PreToolUse )?hook|Blocked: ",
    r"[^\n]{1,500} was blocked\. For security, Claude Code ",
    r"[^\n]{1,200} is temporarily unavailable[^\n]{0,100}, so auto mode cannot determine",
    r"File is (?:in a directory that is denied|covered by a \w+ deny rule)",
)


def status_of_error(record: Record, output: str) -> CallStatus:
    """Returns the status of a call flagged as an error.

    Claude Code flags every unsuccessful call, whether or not it ran.
    """
    denial = text(record.tool_denial_kind)
    decision = mapping(record.permission_decision)
    is_rejected = decision.get("decision") == "reject"
    if output.startswith(_NO_OUTCOME):
        return CallStatus.UNKNOWN
    if output.startswith(_REFUSALS) or (is_rejected and text(decision.get("source")).startswith("user")):
        return CallStatus.REFUSED
    # A headless run marks a request for approval that nobody could answer as the user's rejection.
    if decision.get("decision") != "accept" and blocked_calls.is_blocked(output, BLOCKED_WORDINGS):
        return CallStatus.BLOCKED
    if denial in ("user-rejected", "interrupted"):
        return CallStatus.REFUSED
    return CallStatus.BLOCKED if denial or is_rejected else CallStatus.FAILED
