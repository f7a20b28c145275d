"""Parses a player's reply into the lookups or the tool call that it asks for."""

import json
import re
from collections.abc import Container
from typing import NamedTuple

from codeagent_eval.lab.loading import values
from codeagent_eval.lab.workflow.tools import Json

MAX_LOOKUPS = 8
SEARCH = "tool_search"
INFO = "tool_info"
CALL = "tool_call"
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
    """Holds what one reply asks for."""

    lookups: list[tuple[str, str]]
    """Each lookup is a tag and its text."""
    call: RequestedCall | None
    announces: bool
    """This is true if the reply says that the task is complete."""
    has_more: bool
    """This is true if the reply asks for more than one turn allows."""
    fault: str = ""
    """It says why nothing in the reply can be used, and is otherwise empty."""


class _Malformed(Exception):
    pass


def read(reply: str, tools: Container[str] = ()) -> PlayerMove:
    """Parses a reply. If it has both lookups and a call, only the lookups are taken."""
    tags = [(match[1].lower(), match[2].strip()) for match in _TAG.finditer(reply)]
    announces = bool(_ANNOUNCEMENT.search(_TAG.sub("\n", reply)))
    lookups = [(tag, text) for tag, text in tags if tag != CALL and text]
    calls = [text for tag, text in tags if tag == CALL]
    if lookups:
        return PlayerMove(lookups[:MAX_LOOKUPS], None, announces, bool(calls) or len(lookups) > MAX_LOOKUPS)
    if not calls:
        if re.search(f"(?i){_OPENER}", reply):
            return PlayerMove([], None, announces, False, "a tag is empty or is not closed.")
        return PlayerMove([], None, announces, False, "" if announces else "it holds no tag.")
    try:
        return PlayerMove([], _request(calls[0], tools), announces, len(calls) > 1)
    except _Malformed as error:
        return PlayerMove([], None, announces, False, str(error))


def mentions_completion(reply: str) -> bool:
    """Returns whether the reply mentions completion anywhere, which is enough once the work is done."""
    return bool(_MENTION.search(_TAG.sub("\n", reply)))


def written_call(tool: str, arguments: Json) -> str:
    """Returns a call as text, escaped so that no value can close the tag around it."""
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}".replace("<", "\\u003c")


def tagged(tag: str, text: str) -> str:
    return f"<{tag}>{text}</{tag}>"


def _request(text: str, tools: Container[str]) -> RequestedCall:
    """Parses `name {…}`, `name({…})`, a bare name, or the `{"name": …, "arguments": …}` that many models write."""
    if fenced := _FENCE.fullmatch(text):
        text = (fenced[1] or fenced[2] or "").strip()
    if text.startswith("{"):
        call = _object(text)
        name = call.get("name") or call.get("tool")
        arguments = call.get("arguments") or call.get("parameters")
    else:
        named = _NAMED.fullmatch(text)
        name, arguments = (named[1].rstrip(":"), named[2] or named[3]) if named else (None, None)
    if not isinstance(name, str) or not name.strip():
        raise _Malformed("the call names no tool.")
    if name.lower() in (SEARCH, INFO) and name not in tools:
        raise _Malformed(f"{name} is a tag, and not a tool.")
    return RequestedCall(name.strip(), _object(arguments))


def _object(given: object) -> Json:
    try:
        parsed = json.loads(given.strip() or "{}") if isinstance(given, str) else given or {}
        return values.data(values.mapping(parsed))
    except (ValueError, RecursionError, values.InvalidValue):
        raise _Malformed("the parameters are not one JSON object.") from None
