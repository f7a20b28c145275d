"""Recognises an agent's words for a call that a hook, a permission rule or a sandbox policy kept from running."""

import re

_CHARACTERS_SEARCHED = 20_000  # Some agents quote the whole command before they give the reason.


def wordings(*patterns: str) -> re.Pattern[str]:
    """Compiles one agent's ways of saying that a call was blocked."""
    return re.compile(rf"(?:<tool_use_error>|Error: )?(?:{'|'.join(patterns)})", re.DOTALL)


def is_blocked(error: str, *known_wordings: re.Pattern[str]) -> bool:
    """Tells whether the error starts with one of the wordings. A command's own output may quote them further on."""
    return any(pattern.match(error, 0, _CHARACTERS_SEARCHED) for pattern in known_wordings)
