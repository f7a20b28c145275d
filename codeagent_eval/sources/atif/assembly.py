"""Assembles a session from the documents of a run."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing, Session, StepKind, Subagent, ToolCall, session_id
from codeagent_eval.sources import values
from codeagent_eval.sources.atif import identity, prompts, usage
from codeagent_eval.sources.atif.conversation import Conversation
from codeagent_eval.sources.atif.listing import run_entries
from codeagent_eval.sources.atif.records import Record
from codeagent_eval.sources.atif.run import Segment, TrajectoryRun
from codeagent_eval.sources.reader import SourceEntry

_MAIN = ""
_USUAL_NAME = "trajectory.json"
_FOLDERS_ABOVE = 3


def assemble(entry: SourceEntry) -> Session:
    run = TrajectoryRun(entry)
    first = run.segments[0]
    conversations = _conversations(run.segments)
    main = conversations.pop(_MAIN)
    subagents = [Subagent(id=name, calls=conversation.calls) for name, conversation in conversations.items()]
    for subagent in run.subagents:
        if not subagent.is_summariser:
            calls = [call for conversation in _conversations(subagent.segments).values() for call in conversation.calls]
            subagents.append(Subagent(id=subagent.id, parent_call_id=subagent.parent_call_id, calls=calls))
    times = [step.timestamp for step in main.steps if step.timestamp is not None]
    session = Session(
        agent=entry.agent,
        native_id=_native_id(run),
        path=entry.path,
        title=values.title(values.text(first.document.ours.get("title"))) or _title(main),
        project=_project(first),
        created_at=min(times, default=None),
        updated_at=max(times, default=None),
        steps=main.steps,
        copied_steps=main.copied_steps,
        hidden_calls=_hidden_calls(first),
        subagents=subagents,
        usage=usage.read_usage(run),
        failures=main.failures.records,
        warnings=run.warnings,
        lacks_tokens=first.document.ours.get("lacks_tokens") is True,
        lacks_results=first.document.ours.get("lacks_results") is True,
        is_over=first.document.ours.get("is_over") is True,
    )
    own_requests = {step.request for step in main.steps}
    for record in session.usage:
        if record.request in own_requests:  # in a sub-agent's own file, it is the main agent
            record.subagent = None
    if parent_id := _parent_session(Path(entry.path)):  # whose totals already hold what this file spent
        session.parent_id = parent_id
        session.listing = Listing.SUBAGENT
        session.usage = []
        session.is_within_parent = True
    return session


def _native_id(run: TrajectoryRun) -> str:
    first = run.segments[0]
    return identity.native_id(first.document, first.key, first.path)


def _conversations(segments: Sequence[Segment]) -> dict[str, Conversation]:
    """Returns the conversation of each agent whose steps are in the segments, by the agent's name."""
    conversations: dict[str, Conversation] = defaultdict(Conversation, {_MAIN: Conversation()})
    for segment in segments:
        for index, record in enumerate(segment.records):
            conversation = conversations[record.sidechain or _MAIN]
            conversation.add(record, usage.request_key(segment, index) if record.metrics else None)
    if len(conversations) > 1 and not conversations[_MAIN].steps:  # a sub-agent's own file
        conversations[_MAIN] = conversations.pop(next(name for name in conversations if name != _MAIN))
    return conversations


def _title(main: Conversation) -> str:
    prompt = next((step.text for step in main.steps if step.kind is StepKind.PROMPT and step.text.strip()), None)
    return values.title(prompts.subject(prompt)) if prompt else values.title_from_request(main.steps)


def _project(first: Segment) -> str | None:
    document = first.document
    folders = first.document.agent.extras.get("cwds")
    named = [document.ours.get("project"), document.agent.extras.get("cwd"), document.extras.get("cwd")]
    named += folders if isinstance(folders, list) else []
    return next((folder for folder in named if folder and isinstance(folder, str)), None)


def _hidden_calls(first: Segment) -> list[ToolCall]:
    conversation = Conversation()
    with suppress(ValueError):
        for record in msgspec.convert(first.document.ours.get("hidden_steps", []), list[Record]):
            conversation.add(record)
    return conversation.calls


def _parent_session(path: Path) -> str | None:
    """Returns the id of the session that refers to this file.

    No file names its parent, so the usual place for one is tried.
    """
    for folder in path.parents[:_FOLDERS_ABOVE]:
        with suppress(OSError):
            if (main := folder / _USUAL_NAME) != path and main.is_file():
                for entry in run_entries([main]):
                    parent_id, members = _members(entry)
                    if path.resolve() in members:
                        return parent_id
    return None


@lru_cache(maxsize=16)
def _members(entry: SourceEntry) -> tuple[str | None, frozenset[Path]]:
    """Returns the id of an entry's session, and the other files that it refers to."""
    try:
        run = TrajectoryRun(entry)
    except InputError:
        return None, frozenset()
    return session_id(entry.agent, _native_id(run)), frozenset(run.opened - {Path(entry.path).resolve()})
