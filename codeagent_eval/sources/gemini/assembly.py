"""Assembles a session from its file."""

import re
from pathlib import Path

from codeagent_eval.core.model.session import Listing, Session, Step, StepKind, Subagent, Tokens, Usage, session_id
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import phrase, sentences
from codeagent_eval.sources import values
from codeagent_eval.sources.gemini import changes, prompts
from codeagent_eval.sources.gemini.conversation import Conversation
from codeagent_eval.sources.gemini.journal import Journal
from codeagent_eval.sources.gemini.project import find_project
from codeagent_eval.sources.gemini.records import Message
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.values import count, moment

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    path = Path(entry.path)
    journal = Journal(path)
    header = journal.header
    native_id = header.session_id or path.stem
    request_prefix = f"{session_id(entry.agent, native_id)}/"  # some message ids are the same in every session
    conversation = Conversation(journal, request_prefix)
    usage = [
        _usage(request_prefix + key, message, *journal.requests.times[key])
        for key, message in journal.with_usage.items()
    ]
    warnings = journal.warnings()
    if not conversation.steps and not usage:
        if not warnings and not header.session_id:
            warnings = [phrase(mark("{path} has no session header. Restore it from a backup."), path=path)]
        return Reading(entry=entry, problem=sentences(*warnings) if warnings else None)
    is_subagent = header.kind == "subagent"
    parent = _parent(path) if is_subagent else None
    session = Session(
        agent=entry.agent,
        native_id=native_id,
        path=entry.path,
        title=_title(journal, conversation.steps),
        parent_id=session_id(entry.agent, parent) if parent else None,
        listing=Listing.SUBAGENT if is_subagent else Listing.LISTED,
        steps=conversation.steps,
        hidden_calls=conversation.hidden_calls,
        # Their calls and spend are in their own sessions.
        subagents=[
            Subagent(id=call.agent_id, parent_call_id=key) for key, call in journal.calls.items() if call.agent_id
        ],
        usage=usage,
        failures=journal.requests.failures.records,
        warnings=warnings,
    )
    if detail:
        changes.add_reports(session, journal)
    session.project = find_project(path, journal, session.calls + session.hidden_calls)
    times = [moment(header.start_time), moment(header.last_updated), *(step.timestamp for step in conversation.steps)]
    known = [time for time in (*times, *(record.timestamp for record in usage)) if time is not None]
    session.created_at = min(known, default=None)
    session.updated_at = max(known, default=None)
    last_calls = (journal.calls.get(call.id) for step in conversation.steps[-1:] for call in step.calls)
    if any(call and call.status == "awaiting_approval" for call in last_calls):
        session.awaits_permission_at = session.updated_at
    return Reading(entry=entry, session=session)


def _usage(request: str, message: Message, started_at: int | None, ended_at: int | None) -> Usage:
    counts = message.tokens
    assert counts
    prompt = count(counts.input)
    cached = count(counts.cached)
    tool = count(counts.tool)
    output = count(counts.output) + count(counts.thoughts)
    # Google counts cached tokens inside the input. Some gateways do not, as the total or the sizes then prove.
    is_net = cached > prompt or count(counts.total) == prompt + cached + tool + output
    tokens = Tokens(
        input=(prompt if is_net else prompt - cached) + tool,
        output=output,
        cache_read=cached,
    )
    return Usage(
        request=request,
        tokens=tokens,
        model=message.model,
        provider="gemini",
        timestamp=moment(message.timestamp),
        started_at=started_at,
        ended_at=ended_at,
        is_start_inferred=True,
    )


def _parent(path: Path) -> str | None:
    """Returns the id of a sub-agent's parent, which only the name of its folder gives."""
    folder = path.parent
    return folder.name if folder.parent.name == "chats" or _UUID.fullmatch(folder.name) else None


def _title(journal: Journal, steps: list[Step]) -> str:
    summary = journal.header.summary
    if isinstance(summary, str) and summary.strip():
        return values.title(summary)
    if summaries := {step.id for step in steps if step.kind is StepKind.COMPACTION}:
        # The first request has been compressed out of the conversation.
        for key, message in journal.history.items():
            typed = prompts.classify(message) if message.type == "user" and key not in summaries else None
            if typed and typed[0] is StepKind.PROMPT and typed[1]:
                return values.title(typed[1])
    return values.title_from_request(steps)
