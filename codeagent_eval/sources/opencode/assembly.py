"""Assembles a session, and works out what a fork copied, what was undone, and what it all cost."""

import re
from itertools import takewhile
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.model.session import Listing, Session, Step, session_id
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.sources import values
from codeagent_eval.sources.jsonl import Damage
from codeagent_eval.sources.opencode.changes import add_reports
from codeagent_eval.sources.opencode.conversation import Conversation, calls_of
from codeagent_eval.sources.opencode.records import Header, Message, StoredSession
from codeagent_eval.sources.opencode.requests import failures_of
from codeagent_eval.sources.opencode.usage import lacks_tokens, read_usage
from codeagent_eval.sources.values import mapping

_PLACEHOLDER_TITLE = re.compile(r"(?:(?:New|Child) session - \d{4}-[\d-]+T[\d:.]+Z)?(?: ?\(fork #\d+\))?")
# A tuple, unlike a set, can be asked for a value of any type.
_KNOWN_PARTS = (
    *("text", "reasoning", "tool", "file", "subtask", "compaction", "retry"),
    *("step-start", "step-finish", "snapshot", "patch", "agent"),
)
_KNOWN_MESSAGES = (
    *("user", "assistant", "shell", "compaction", "synthetic", "idle"),
    *("system", "skill", "agent-switched", "model-switched", "location-switched"),
)


def assemble(agent: str, stored: StoredSession, path: str, *, detail: bool) -> Session:
    header = stored.header
    copied = _copied_messages(stored)
    spent = {message.id: usage for message in stored.messages if (usage := read_usage(stored, message))}
    visible, undone = _split_at_revert(stored)
    conversation = Conversation()
    copied_steps = 0
    for index, message in enumerate(visible):
        conversation.add(message, spent[message.id].request if message.id in spent else None)
        if index < copied:
            copied_steps = len(conversation.steps)
    own_undone = undone[max(0, len(undone) - len(stored.messages) + copied) :]
    session = Session(
        agent=agent,
        native_id=stored.id,
        path=path,
        title=_title(header, conversation.steps, copied_steps),
        project=header.directory or None,
        parent_id=session_id(agent, header.parent) if header.parent else None,
        listing=_listing(header),
        created_at=header.created,
        updated_at=max([header.updated or 0, *map(_last_change, stored.messages)]) or None,
        steps=conversation.steps,
        copied_steps=copied_steps,
        hidden_calls=[call for message in undone for call in calls_of(message)],
        usage=[spent[message.id] for message in stored.messages[copied:] if message.id in spent],
        lacks_tokens=any(lacks_tokens(message) for message in stored.messages[copied:] if message.id not in spent),
        failures=conversation.failures
        + [failure for message in own_undone for failure in failures_of(message, message.id)],
        warnings=[*stored.warnings(), *_unknown_records(stored, path)],
    )
    if detail:
        add_reports(session, stored)
    return session


def _unknown_records(stored: StoredSession, path: str) -> list[Words]:
    damage = Damage(Path(path))
    for message in stored.messages:
        if message.role not in _KNOWN_MESSAGES:
            damage.unknown(message.role)
        for part in message.parts:
            if part.get("type") not in _KNOWN_PARTS:
                damage.unknown(part.get("type"))
    return damage.warnings()


def _copied_messages(stored: StoredSession) -> int:
    """Counts the messages that a fork copied. They have new ids but keep their times, which are before the fork."""
    began = stored.header.created or 0
    leading = takewhile(lambda message: (message.created or 0) < began, stored.messages)
    return max((number for number, message in enumerate(leading, 1) if message.created), default=0)


def _split_at_revert(stored: StoredSession) -> tuple[list[Message], list[Message]]:
    """Returns the messages that are still in the conversation, and those that the user undid."""
    messages = stored.messages
    revert = stored.header.revert
    for index, message in enumerate(messages):
        if message.id == revert.get("messageID"):
            ids = [part.get("id") for part in message.parts]
            if not revert.get("partID") or revert["partID"] not in ids:
                return messages[:index], messages[index:]
            cut = ids.index(revert["partID"])
            kept, lost = (structs.replace(message, parts=parts) for parts in (message.parts[:cut], message.parts[cut:]))
            return [*messages[:index], kept], [lost, *messages[index + 1 :]]
    return messages, []


def _title(header: Header, steps: list[Step], copied_steps: int) -> str:
    title = values.title(header.title)
    if not _PLACEHOLDER_TITLE.fullmatch(title):
        return title
    return values.title_from_request(steps[copied_steps:]) or values.title_from_request(steps) or title


def _listing(header: Header) -> Listing:
    if header.parent:
        return Listing.SUBAGENT
    return Listing.ARCHIVED if header.archived else Listing.LISTED


def _last_change(message: Message) -> int:
    return values.moment(mapping(message.data.get("time")).get("completed")) or message.created or 0
