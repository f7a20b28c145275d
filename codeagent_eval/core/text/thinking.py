"""Separates what a model answered from the thinking that came before it."""

import json
import re

# Some servers put the opening tag in the prompt, so that only the closing one comes back.
_THINKING = re.compile(
    r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A.*?^</think(?:ing)?>[ \t\r]*$", re.DOTALL | re.MULTILINE
)
_UP_TO_LAST_CLOSING_TAG = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)


def without_thinking(reply: str, *, expects_json: bool = False) -> str:
    """Returns the reply without its thinking, or nothing if it was cut off while the model was still thinking.

    Code may quote a closing tag, so one that has no opening tag normally counts only on a line of its own.
    With `expects_json` it counts anywhere, unless the whole reply is JSON.
    """
    thinking = _THINKING.match(reply)
    answer = reply[thinking.end() :].lstrip("\r\n") if thinking else reply
    if expects_json and not _is_json(answer):
        return _UP_TO_LAST_CLOSING_TAG.sub("", answer, count=1)
    return answer


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
