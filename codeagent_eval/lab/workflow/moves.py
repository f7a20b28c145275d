"""Reads what a reply asks for."""

import json
import re
from collections.abc import Container
from typing import NamedTuple

from codeagent_eval.lab.loading import values
from codeagent_eval.lab.workflow.tools import Json

MOST_LOOKUPS = 8
SEARCH, INFO, CALL = "tool_search", "tool_info", "tool_call"
_OPENER = rf"<({SEARCH}|{INFO}|{CALL})\s*>"
_TAG = re.compile(rf"(?is){_OPENER}((?:(?!<tool_(?:search|info|call)\s*>).)*?)</\1\s*>")
_FENCE = re.compile(r"(?s)```(?:json)?(.*)```|`(.*)`")
_NAMED = re.compile(r"(?s)[\"'`]?([\w.:/@-]++)[\"'`]?[\s,:]*+(?:\((.*)\)|(.*))")
_DONE = (
    r"task_completed?|(?:task|workflow) (?:is |was |has been )?(?:now )?(?:successfully )?(?:completed?|done|finished)"
)
_MENTION = re.compile(f"(?i){_DONE}")
# Only where it starts a sentence: "once the task is complete" and "I will then say TASK_COMPLETED" announce nothing.
_ANNOUNCEMENT = re.compile(rf"(?im)(?:^|[.!] |status: )[*_#>`<\"' ]{{0,8}}(?:the )?(?:{_DONE})(?![a-z?])")


class RequestedCall(NamedTuple):
    tool: str
    arguments: Json


class PlayerMove(NamedTuple):
    lookups: list[tuple[str, str]]
    """Each is its tag and its text."""
    call: RequestedCall | None
    announces: bool
    has_more: bool
    """Whether it asks for more than one turn allows."""
    fault: str = ""
    """Why nothing in it can be used."""


class _Malformed(Exception):
    pass


def read(reply: str, tools: Container[str] = ()) -> PlayerMove:
    """Lookups come before a call."""
    tags = [(each[1].lower(), each[2].strip()) for each in _TAG.finditer(reply)]
    announces = bool(_ANNOUNCEMENT.search(_TAG.sub("\n", reply)))
    lookups = [(tag, text) for tag, text in tags if tag != CALL and text]
    calls = [text for tag, text in tags if tag == CALL]
    if lookups:
        return PlayerMove(lookups[:MOST_LOOKUPS], None, announces, bool(calls) or len(lookups) > MOST_LOOKUPS)
    if not calls:
        is_open = bool(re.search(f"(?i){_OPENER}", reply))
        fault = "a tag is empty or is not closed." if is_open else "" if announces else "it holds no tag."
        return PlayerMove([], None, announces, False, fault)
    try:
        return PlayerMove([], _request(calls[0], tools), announces, len(calls) > 1)
    except _Malformed as error:
        return PlayerMove([], None, announces, False, str(error))


def mentions_completion(reply: str) -> bool:
    """Once the work is done, that is enough."""
    return bool(_MENTION.search(_TAG.sub("\n", reply)))


def written_call(tool: str, arguments: Json) -> str:
    """No value can close the tag that it goes in."""
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}".replace("<", "\\u003c")


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>{text}</{tag}>"


def _request(text: str, tools: Container[str]) -> RequestedCall:
    """`name {…}`, `name({…})`, a name alone, or the `{"name": …, "arguments": …}` that many models are trained on."""
    text = (fenced[1] or fenced[2] or "").strip() if (fenced := _FENCE.fullmatch(text)) else text
    if text.startswith("{"):
        whole = _object(text)
        name, given = whole.get("name") or whole.get("tool"), whole.get("arguments") or whole.get("parameters")
    else:
        named = _NAMED.fullmatch(text)
        name, given = (named[1].rstrip(":"), named[2] or named[3]) if named else (None, None)
    if not isinstance(name, str) or not name.strip():
        raise _Malformed("the call names no tool.")
    if name.lower() in (SEARCH, INFO) and name not in tools:
        raise _Malformed(f"{name} is a tag, and not a tool.")
    return RequestedCall(name.strip(), _object(given))


def _object(given: object) -> Json:
    try:
        return values.data(values.mapping(json.loads(given.strip() or "{}") if isinstance(given, str) else given or {}))
    except (ValueError, RecursionError, values.InvalidValue):
        raise _Malformed("the parameters are not one JSON object.") from None
