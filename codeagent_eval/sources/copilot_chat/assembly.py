"""Puts a chat together as a session."""

from pathlib import Path

from codeagent_eval.core.model.places import RepositoryHints, remote_key
from codeagent_eval.core.model.session import Listing, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.copilot_chat.conversation import Conversation, is_open
from codeagent_eval.sources.copilot_chat.edits import PendingEdits
from codeagent_eval.sources.copilot_chat.journal import Journal, load
from codeagent_eval.sources.copilot_chat.project import project_of
from codeagent_eval.sources.copilot_chat.records import Repository, Turn, TurnState
from codeagent_eval.sources.copilot_chat.transcript import Transcript
from codeagent_eval.sources.reader import Reading, SourceEntry

# VS Code shows these agents' sessions, but each of them keeps its own log, which is the one that is read.
_AGENTS_WITH_OWN_LOGS = ("copilotcli", "agent-host-", "claude-code", "openai-codex")


def read_entry(entry: SourceEntry) -> Reading:
    path = Path(entry.path)
    damage = jsonl.Damage(path)
    journal = load(path, damage)
    if journal.turns and all(map(_is_logged_elsewhere, journal.turns)):
        return Reading(entry=entry)
    conversation = Conversation(Transcript(path), damage)
    copied_steps = _add_turns(conversation, journal)
    chat = journal.chat
    repository = chat.repo_data or Repository()
    last = next((turn for turn in reversed(journal.turns) if not turn.is_undone), None)
    steps = conversation.builder.steps
    is_empty = not conversation.builder.usage and all(step.kind is StepKind.COMMAND for step in steps)
    reading = conversation.builder.finish(
        entry,
        _session_id(path, journal),
        damage.warnings(),
        chat.custom_title or chat.computed_title,
        project=project_of(path, journal),
        listing=Listing.EMPTY if is_empty else Listing.LISTED,
        created_at=values.integer(chat.creation_date),
        copied_steps=copied_steps,
        lacks_tokens=conversation.lacks_tokens,
        is_turn_open=last is not None and is_open(last),
        awaits_permission_at=entry.modified if last and _awaits_permission(last, steps[-1]) else None,
        updated_at=entry.modified if last and is_open(last) else None,
        branch=repository.local_branch,
        start_commit=repository.local_head_commit,
    )
    reading.repository_hints = RepositoryHints(remote_key(repository.remote_url or ""), repository.local_branch or "")
    return reading


def _add_turns(conversation: Conversation, journal: Journal) -> int:
    """Adds every turn, and rewinds those that the user took back. Returns how many steps a fork copied."""
    builder = conversation.builder
    forked_at = values.integer(journal.chat.creation_date)
    pending = PendingEdits()
    copied_steps = 0
    turns = [(turn, turn.is_undone) for turn in journal.turns] + [(turn, True) for turn in journal.removed]
    for turn, is_undone in turns:
        steps_before, subagents_before = len(builder.steps), len(builder.subagents)
        is_copied = _is_copied(turn, forked_at, len(turns))
        conversation.add(turn, is_paid_elsewhere=is_copied or _is_logged_elsewhere(turn))
        calls = _calls_since(builder, steps_before, subagents_before)
        if is_undone:
            builder.rewind(steps_before)
            for call in calls:
                call.is_undone = call.kind in (ToolKind.EDIT, ToolKind.WRITE)
            continue
        pending.settle(turn.edited_file_events or ())
        pending.add(calls)
        if is_copied:
            copied_steps = len(builder.steps)
    return copied_steps


def _calls_since(builder: SessionBuilder, steps: int, subagents: int) -> list[ToolCall]:
    own = [call for step in builder.steps[steps:] for call in step.calls]
    return own + [call for subagent in builder.subagents[subagents:] for call in subagent.calls]


def _awaits_permission(turn: Turn, last_step: Step) -> bool:
    """Tells whether the turn waits for a button. It has the same state while a tool asks the user a question."""
    return turn.state == TurnState.NEEDS_INPUT and not (last_step.calls and last_step.calls[-1].ends_turn)


def _is_copied(turn: Turn, forked_at: int | None, turns: int) -> bool:
    """Tells whether a fork copied the turn. It dates such turns a millisecond apart, and gives them no duration."""
    at = values.integer(turn.timestamp)
    is_instant = turn.model_state is not None and turn.model_state.completed_at == at
    return is_instant and at is not None and forked_at is not None and 0 <= at - forked_at < turns


def _is_logged_elsewhere(turn: Turn) -> bool:
    return turn.agent is not None and turn.agent.id.startswith(_AGENTS_WITH_OWN_LOGS)


def _session_id(path: Path, journal: Journal) -> str:
    """Returns the chat's id. An exported chat has none, so its first turn's stands in, which a rename cannot change."""
    first_turn = journal.turns[0].request_id if journal.turns else ""
    return journal.chat.session_id or first_turn or path.stem
