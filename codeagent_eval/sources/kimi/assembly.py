"""Assembles a Kimi Code session from its main log, its sub-agents' logs and its state file."""

import re
from pathlib import Path

from codeagent_eval.core.model.session import Listing, Session, StepKind, session_id
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.sources.kimi import companions, layout
from codeagent_eval.sources.kimi.conversation import Conversation
from codeagent_eval.sources.kimi.records import State
from codeagent_eval.sources.reader import Reading, SourceEntry

_INSTRUCTIONS = re.compile(r"^(`{5,20})\n(<!-- From: .*?)\n\1$", re.DOTALL | re.MULTILINE)


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    path = Path(entry.path)
    main = Conversation(path, detail=detail)
    warnings = main.damage.warnings()
    state = companions.read_state(entry, warnings)
    lacks_tokens = _adopt_subagents(main, entry, warnings, detail=detail) or main.lacks_tokens
    folder = layout.session_folder(path)
    # Every log has the same name, so one that was copied out of its folder is known by its start.
    native_id = state.id or (folder.name if folder else f"{path.stem}-{main.created_at or 0}")
    is_subagent = folder is not None and path.parent.name != layout.MAIN_AGENT
    has_chosen_title = state.is_custom_title or state.title_kind == "generated"
    instructions = _INSTRUCTIONS.search(main.system_prompt)
    reading = main.builder.finish(
        entry,
        f"{native_id}.{path.parent.name}" if is_subagent else native_id,
        warnings,
        state.title if has_chosen_title else None,
        project=state.cwd or state.work_dir or main.folder,
        parent_id=session_id(entry.agent, native_id) if is_subagent else None,
        created_at=main.created_at,
        copied_steps=main.copied_steps,
        is_turn_open=main.is_turn_open,
        awaits_permission_at=next(iter(main.approvals.values()), None),
        lacks_tokens=lacks_tokens,
        instructions=instructions[2] if instructions else "",
    )
    if session := reading.session:
        session.listing = Listing.SUBAGENT if is_subagent else _listing(session, state)
        if not main.has_own_turn:
            session.copy_of = _imported_from(state, entry.agent)
    return reading


def _adopt_subagents(main: Conversation, entry: SourceEntry, warnings: list[Words], *, detail: bool) -> bool:
    """Gives the main agent the work of its sub-agents, and tells whether any of their tokens are missing."""

    def read(log: Path) -> Conversation:
        return Conversation(log, subagent_id=log.parent.name, detail=detail)

    children = dict(companions.read_each(entry, layout.LOG_NAME, read, warnings))
    parent_calls: dict[str, str] = {}
    for agent in (*children.values(), main):
        parent_calls |= agent.calls.parent_calls
    for log, child in children.items():
        warnings += child.damage.warnings()
        del child.builder.steps[: child.copied_steps]  # A forked agent starts with a copy of its parent's history.
        if child.builder.steps or child.builder.usage:
            companions.mark_usage(child.builder, log)
            main.builder.adopt(child.builder, log.parent.name, parent_calls.get(log.parent.name))
    return any(child.lacks_tokens for child in children.values())


def _listing(session: Session, state: State) -> Listing:
    if state.archived or (state.custom or {}).get("archived"):
        return Listing.ARCHIVED
    has_only_commands = not session.usage and all(step.kind is StepKind.COMMAND for step in session.steps)
    return Listing.EMPTY if has_only_commands else Listing.LISTED


def _imported_from(state: State, agent: str) -> str | None:
    """Returns the id of the original of a session that came from Claude Code, Codex or the older Kimi CLI."""
    custom = state.custom or {}
    if original := custom.get("kimi_cli_session_id"):
        return session_id(agent, str(original))
    source, original = custom.get("imported_from"), custom.get("imported_source_id")
    return session_id(str(source), str(original)) if source and original else None
