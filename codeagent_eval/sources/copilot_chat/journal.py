"""Loads a chat from a snapshot, or replays it from a log of changes."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.copilot_chat import shape
from codeagent_eval.sources.copilot_chat.records import LATEST_VERSION, Chat, Turn

_INITIAL, _SET, _PUSH, _DELETE = range(4)
_TURNS = "requests"
_DRAFTS = ("inputState", "pendingRequests")


class _Change(Struct, gc=False):
    kind: int
    keys: list[str | int] = msgspec.field(default_factory=list, name="k")
    value: Any = msgspec.field(default=None, name="v")
    kept: int | None = msgspec.field(default=None, name="i")
    """A push first cuts the list to this length."""


_CHANGE = msgspec.json.Decoder(_Change)
_SNAPSHOT = msgspec.json.Decoder(dict[str, Any])


class Journal(Struct):
    """Holds a chat as it is now, and the turns that were taken out of it."""

    chat: Chat
    turns: list[Turn]
    removed: list[Turn]


def load(path: Path, damage: jsonl.Damage) -> Journal:
    """Reads either form of chat. Raises `InputError` or `OSError`."""
    removed: list[Any] = []
    state = _replay(path, removed, damage) if shape.is_log_of_changes(path) else jsonl.read_document(path, _SNAPSHOT)
    try:
        chat = msgspec.convert(state, Chat)
    except msgspec.ValidationError:
        damage.skip(1)
        chat = Chat()
    if (values.integer(chat.version) or 0) > LATEST_VERSION:
        damage.newer_version(chat.version, LATEST_VERSION)
    turns = _turns(chat.requests, damage)
    # Removing one turn cuts the list there, and then pushes the later turns again.
    present = {turn.request_id for turn in turns}
    gone = {turn.request_id: turn for turn in _turns(removed, damage) if turn.request_id not in present}
    return Journal(chat, turns, list(gone.values()))


def _turns(logged: list[Any], damage: jsonl.Damage) -> list[Turn]:
    turns = []
    for value in logged:
        try:
            turns.append(msgspec.convert(value, Turn))
        except msgspec.ValidationError:
            damage.unknown("request")
    return turns


def _replay(path: Path, removed: list[Any], damage: jsonl.Damage) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for number, change in jsonl.records(path, _CHANGE, (), damage):
        if change.kind not in (_INITIAL, _SET, _PUSH, _DELETE):
            damage.unknown(f"kind:{change.kind}")
        elif change.kind == _INITIAL and isinstance(change.value, dict):
            state = change.value
        elif not change.keys or change.keys[0] not in _DRAFTS:
            try:
                _apply(change, state, removed)
            except (LookupError, TypeError):
                damage.skip(number)
    return state


def _apply(change: _Change, state: dict[str, Any], removed: list[Any]) -> None:
    """Makes one change. Raises `LookupError` or `TypeError` if it does not fit, as after a damaged line."""
    parent: Any = state
    way = change.keys[:-1]
    key: Any = change.keys[-1]
    for step in way:
        parent = parent[step]
    if not isinstance(parent, dict if isinstance(key, str) else list):
        raise TypeError
    if change.kind == _PUSH:
        items = parent.get(key) or [] if isinstance(parent, dict) else parent[key]
        if not isinstance(items, list) or not isinstance(change.value, list | None):
            raise TypeError
        if change.kept is not None:
            if change.keys == [_TURNS]:
                removed += items[change.kept :]
            del items[change.kept :]
        items += change.value or ()
        parent[key] = items
    elif isinstance(parent, dict) and change.value is None:
        parent.pop(key, None)
    else:
        if way == [_TURNS]:
            removed.append(parent[key])
        parent[key] = change.value
