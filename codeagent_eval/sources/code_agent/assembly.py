"""Assembles a session from its rows."""

import re

from codeagent_eval.core.model.session import Listing, Session, session_id
from codeagent_eval.sources import values
from codeagent_eval.sources.code_agent import tables
from codeagent_eval.sources.code_agent.conversation import Conversation
from codeagent_eval.sources.code_agent.locations import AGENT
from codeagent_eval.sources.code_agent.requests import read_failures, time_requests
from codeagent_eval.sources.code_agent.usage import read_usage
from codeagent_eval.sources.sqlite import Row

_PLACEHOLDER_TITLE = re.compile(r"|新对话|New Chat|Session \d[\d/.:, -]*(?:[AP]M)?")


def assemble(rows: tables.SessionRows, path: str, *, detail: bool) -> Session:
    header = rows.header
    conversation = Conversation(rows, with_error_steps=detail)
    title = values.title(values.text(header.get("title")))
    is_named = not _PLACEHOLDER_TITLE.fullmatch(title)
    listing = _listing(header)
    parent = values.text(header.get("parent_session_id"))
    usage = read_usage(rows)
    time_requests(rows, usage, conversation.steps)
    return Session(
        agent=AGENT,
        native_id=rows.id,
        path=path,
        title=title if is_named else values.title_from_request(conversation.steps) or title,
        project=values.text(header.get("working_directory")) or None,
        # Forks and scheduled runs name a parent too, without being its sub-agents.
        parent_id=session_id(AGENT, parent) if parent and header.get("session_type") == "subagent" else None,
        listing=listing,
        automated=header.get("session_type") in ("schedule", "heartbeat"),
        created_at=values.moment(header.get("created_at")),
        updated_at=values.moment(header.get("updated_at")),
        steps=conversation.steps,
        copied_steps=conversation.copied_steps,
        hidden_calls=conversation.hidden_calls,
        subagents=list(conversation.subagents.values()),
        usage=usage,
        failures=read_failures(rows, conversation),
        branch=values.text(header.get("git_branch")) or None,
    )


def _listing(header: Row) -> Listing:
    if values.integer(header.get("is_deleted")):
        return Listing.DELETED
    if header.get("status") == "archived" or values.integer(header.get("is_archived")):
        return Listing.ARCHIVED
    return Listing.SUBAGENT if header.get("session_type") == "subagent" else Listing.LISTED
