"""Assembles a session of Cline's CLI or SDK from its messages file, its manifest and its sub-agents' files."""

from collections import defaultdict, deque
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.model.session import CallStatus, Listing, Session, Step, StepKind, ToolKind, session_id
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cline import records
from codeagent_eval.sources.cline.layout import MESSAGES_SUFFIX, compaction_of, manifest_of
from codeagent_eval.sources.cline.records import Message
from codeagent_eval.sources.cline.session_steps import SessionSteps
from codeagent_eval.sources.reader import Reading, SourceEntry

_VERSION = 1
_END_OF_COPIED_TASK = "Warning: this is a legacy conversation, which means tool names may have changed."


class _Origin(Struct, rename="camel"):
    mode: str | None = None
    parent_thread_id: str | None = None


class _MessagesFile(Struct, rename="camel"):
    messages: list[Raw]
    version: Any = _VERSION
    updated_at: Any = msgspec.field(default=None, name="updated_at")
    agent: str = "lead"
    session_id: str | None = None
    origin: _Origin | None = None


class _Manifest(Struct):
    started_at: Any = None
    ended_at: Any = None
    status: str | None = None
    interactive: bool | None = None
    cwd: str | None = None
    workspace_root: str | None = None
    metadata: dict[str, Any] | None = None


class _Compaction(Struct):
    source_message_count: int
    updated_at: Any = None
    messages: list[Message] = []


_MESSAGES_FILE = msgspec.json.Decoder(_MessagesFile)
_MANIFEST = msgspec.json.Decoder(_Manifest)
_COMPACTION = msgspec.json.Decoder(_Compaction)


def read_session(entry: SourceEntry) -> Reading:
    path = Path(entry.path)
    file = jsonl.read_document(path, _MESSAGES_FILE)
    native_id = file.session_id or path.name.removesuffix(MESSAGES_SUFFIX)
    damage = jsonl.Damage(path)
    warnings: list[Words] = []
    manifest = compaction = None
    if str(manifest_of(path)) in entry.companions:
        manifest = records.read_companion(manifest_of(path), _MANIFEST, warnings)
    if str(compaction_of(path)) in entry.companions:
        compaction = records.read_companion(compaction_of(path), _COMPACTION, warnings)
    manifest = manifest or _Manifest()

    messages = _messages(file, damage)
    if compaction:
        messages.insert(values.count(compaction.source_message_count), _summary(compaction, manifest))
    steps = SessionSteps(native_id, damage)
    steps.add(_without_copied_task(messages))
    has_all_subagent_tokens = _adopt_subagents(steps.builder, entry, warnings)

    metadata = manifest.metadata or {}
    origin = file.origin or _Origin()
    parent = origin.parent_thread_id if file.agent != "lead" else None
    reading = steps.builder.finish(
        entry,
        native_id,
        damage.warnings() + warnings,
        _text(metadata.get("title")),
        project=manifest.workspace_root or manifest.cwd,
        branch=_text(values.mapping(metadata.get("git")).get("branch")),
        parent_id=parent and session_id(entry.agent, parent),
        listing=Listing.LISTED if file.agent == "lead" else Listing.SUBAGENT,
        automated=origin.mode == "automation",
        created_at=values.moment(manifest.started_at),
        lacks_tokens=steps.lacks_tokens or not has_all_subagent_tokens,
    )
    if reading.session:
        _note_ending(reading.session, manifest)
    return reading


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _messages(file: _MessagesFile, damage: jsonl.Damage) -> list[Message]:
    if file.version != _VERSION:
        damage.newer_version(file.version, _VERSION)
    return records.messages_of(file.messages, damage)


def _summary(compaction: _Compaction, manifest: _Manifest) -> Message:
    """Returns a message that stands for the latest compaction, which leaves the messages file as it was."""
    summaries = (item for item in compaction.messages if (item.metadata or {}).get("kind") == "compaction_summary")
    summary = next(summaries, Message("user"))
    written_at = values.moment((summary.metadata or {}).get("generatedAt"))
    is_from_parent = written_at is not None and written_at < (values.moment(manifest.started_at) or 0)
    kind = "compaction_summary" if summary.text and not is_from_parent else "compaction"
    return Message("user", summary.text, "compaction", written_at or compaction.updated_at, metadata={"kind": kind})


def _without_copied_task(messages: list[Message]) -> list[Message]:
    """Drops what Cline copied from a task folder in order to continue it. The task's own session has that, in full."""
    for position, message in enumerate(messages):
        if message.role == "user" and message.text.startswith(_END_OF_COPIED_TASK):
            return messages[position + 1 :]
    return messages


def _adopt_subagents(lead: SessionBuilder, entry: SourceEntry, warnings: list[Words]) -> bool:
    """Gives the lead its sub-agents' calls and usage. Returns whether all of their tokens are known."""
    delegations: dict[str, deque[str]] = defaultdict(deque)
    calls = [call for step in lead.steps for call in step.calls if call.kind is ToolKind.DELEGATE]
    for call in calls:
        delegations[values.text(call.arguments.get("task")).strip()].append(call.id)
    has_all_tokens = True
    seen: set[tuple[str, int | None]] = set()
    for path, file in _subagent_files(entry, warnings):
        damage = jsonl.Damage(path)
        subagent_id = path.name.removesuffix(MESSAGES_SUFFIX)
        # The file of a teammate's later task repeats the messages of its earlier ones.
        messages = [item for item in _messages(file, damage) if (item.id, values.moment(item.ts)) not in seen]
        seen.update((item.id, values.moment(item.ts)) for item in messages if item.id)
        child = SessionSteps(file.session_id or subagent_id, damage)
        child.add(messages)
        for record in child.builder.usage.values():
            record.companion = str(path)
        task = next((step.text for step in child.builder.steps if step.kind is StepKind.PROMPT), "")
        waiting = delegations[task]
        lead.adopt(child.builder, subagent_id, waiting.popleft() if waiting else None)
        has_all_tokens &= not child.lacks_tokens
        warnings += damage.warnings()
    return has_all_tokens and len(lead.subagents) >= sum(call.status is CallStatus.OK for call in calls)


def _subagent_files(entry: SourceEntry, warnings: list[Words]) -> list[tuple[Path, _MessagesFile]]:
    """Returns the sub-agents' files in the order in which they were last written."""
    files = []
    for path in map(Path, entry.companions):
        if path.name.endswith(MESSAGES_SUFFIX):
            file = records.read_companion(path, _MESSAGES_FILE, warnings)
            if file and file.agent != "lead":
                files.append((path, file))
    return sorted(files, key=lambda found: values.moment(found[1].updated_at) or 0)


def _note_ending(session: Session, manifest: _Manifest) -> None:
    """Notes how the run ended, which only the manifest says. A resumed session has steps from after that."""
    ended_at = values.moment(manifest.ended_at)
    if ended_at is None or ended_at < (session.updated_at or 0):
        return
    if manifest.status == "cancelled" and session.is_mid_turn:
        session.steps.append(Step(id="cancelled", kind=StepKind.INTERRUPT, timestamp=ended_at))
    session.is_over = manifest.interactive is False
