"""Recognises each agent's words for a call that a hook, a permission rule or a sandbox policy kept from running.

Each is matched at the start of an error, since a command's own output may quote any of them. They are kept together
because a trajectory in ATIF may come from any of these agents.
"""

import re

_OPENING = 20_000  # some quote the whole command before they give the reason


def _wordings(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:<tool_use_error>|Error: )?(?:{'|'.join(patterns)})", re.DOTALL)


CLAUDE_CODE = _wordings(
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
CODEX = _wordings(
    r"(?:Command|Tool call) blocked by PreToolUse hook",
    r"(?:patch|exec command) rejected: |approval policy is |approval required by policy",
    r"This action was rejected due to unacceptable risk",
    r"(?:\w+ failed|execution error)\b.*?\bRejected\(|Rejected\(",
    r"`[^`]*` rejected: |`.*?` rejected: (?:blocked by policy|policy forbids)",
    r"(?:\w+ failed|execution error)\b[^\n]*?\bSandbox\(?Denied \{",
    r"writing (?:outside of the project|is blocked by read-only sandbox)",
)
GEMINI = _wordings(
    r"Tool execution (?:blocked: |denied by policy)",
    r'Tool execution for "[^\n]{1,500}" (?:denied by policy|requires user confirmation)',
    r"Command rejected|Command injection detected:|Command substitution using ",
)
OPENCODE = _wordings(r"The user has specified a rule", r"Permission denied: [a-z_]+\s*\Z")
CODE_AGENT = _wordings(
    r"(?:Tool blocked|Permission denied) by hook|Blocked by (?:exec )?policy: |Security: Command blocked",
    r"Denied(?: by subagent permission policy)?: ",
    r"\S+ 被(?:评测脚本)?自动拒绝",
)
ANY_AGENT = (CLAUDE_CODE, CODEX, GEMINI, OPENCODE)


def is_blocked(error: str, *agents: re.Pattern[str]) -> bool:
    return any(wordings.match(error, 0, _OPENING) for wordings in agents)
