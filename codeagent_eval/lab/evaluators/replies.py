"""Tells what a model answered from what it thought on the way."""

import re

# Some servers put the opening tag in the prompt, so that only the closing one comes back.
_THOUGHTS = re.compile(
    r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A.*?^</think(?:ing)?>[ \t\r]*$", re.DOTALL | re.MULTILINE
)


def without_thoughts(reply: str) -> str:
    """Empty if the reply was cut off while it was still thinking."""
    found = _THOUGHTS.match(reply)
    return reply[found.end() :].lstrip("\r\n") if found else reply
