"""Assembles a session from the entries of its file."""

import os
from pathlib import Path, PureWindowsPath

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.pi.conversation import Conversation
from codeagent_eval.sources.pi.records import ENTRY, Entry
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.trees import RecordTree
from codeagent_eval.sources.values import integer, moment

_LATEST_VERSION = 3
_READ = {"session", "message", "model_change", "usage", "compaction", "branch_summary"}
_READ |= {"custom_message", "session_info"}
_IGNORED = {"thinking_level_change", "context_edit", "custom", "label"}


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    path = Path(entry.path)
    log = _Log(path, detail=detail)
    header, conversation = log.header, log.conversation
    builder = conversation.builder
    started_at = moment(header.timestamp)
    copied_steps = 0
    if started_at and (parent := header.parent_session or header.branched_from):
        # A fork's copied entries keep their times, which are before its header's.
        copied_steps = sum((step.timestamp or 0) < started_at for step in builder.steps)
        if _is_beside(path, parent):
            builder.usage = {key: used for key, used in builder.usage.items() if (used.timestamp or 0) >= started_at}
    return builder.finish(
        entry,
        header.id or path.stem.partition("_")[2] or path.stem,
        log.damage.warnings(),
        log.title,
        project=header.cwd or None,
        created_at=started_at,
        is_turn_open=conversation.is_turn_open,
        copied_steps=copied_steps,
        instructions=conversation.instructions,
        lacks_tokens=conversation.lacks_tokens,
    )


def _is_beside(fork: Path, parent: str) -> bool:
    """Tells whether a fork's parent is among the same sessions, so that it pays for the history that they share."""
    logged = PureWindowsPath(parent)  # This class accepts both kinds of separator.
    folders = (fork.parent, fork.parent.parent / logged.parent.name)
    return any(os.path.isfile(folder / logged.name) for folder in folders)


class _Log:
    """Reads a file's entries, and leaves the branch that ends with the last of them as the conversation."""

    def __init__(self, path: Path, *, detail: bool) -> None:
        self.damage = jsonl.Damage(path)
        self.conversation = Conversation(self.damage, detail=detail)
        self.header = Entry("session")
        self.title: str | None = None
        self._tree = RecordTree(self.conversation.builder)
        self._is_joined = False
        for line, entry in jsonl.records(path, ENTRY, _READ, self.damage, ignored=_IGNORED):
            if entry.type == "session":
                self._add_header(entry)
                continue
            self._tree.add(entry.id, entry.parent_id or None, is_root=entry.parent_id is None and not self._is_joined)
            try:
                self._add(entry.id or f"line-{line}", moment(entry.timestamp), entry)
            except ValueError:
                self.damage.skip(line)
        self._tree.hide_other_branches()

    def _add_header(self, header: Entry) -> None:
        if (integer(header.version) or 1) > _LATEST_VERSION:
            self.damage.newer_version(header.version, _LATEST_VERSION)
        if self.header.id:
            self._is_joined = True  # Someone joined several files, so a new root is not a rewind.
        else:
            self.header = header

    def _add(self, key: str, at: int | None, entry: Entry) -> None:
        conversation = self.conversation
        match entry.type:
            case "message" if entry.message:
                conversation.add(key, at, entry.message)
            case "model_change":
                conversation.model, conversation.provider = entry.model_id, entry.provider
            case "usage":
                conversation.add_usage(key, at, entry.usage, entry.model, entry.provider)
            case "compaction":
                self._add_summary(StepKind.COMPACTION, "", key, at, entry)
            case "branch_summary":
                self._add_summary(StepKind.HARNESS, entry.summary or "", key, at, entry)
            case "custom_message":
                conversation.add_extension_message(key, at, entry.content, is_shown=bool(entry.display))
            case "session_info":
                self.title = entry.name
            case other if other not in _IGNORED:
                self.damage.unknown(other)

    def _add_summary(self, kind: StepKind, text: str, key: str, at: int | None, entry: Entry) -> None:
        """Adds a summary. The session's model wrote it, unless an extension did, and older versions log no tokens."""
        conversation = self.conversation
        conversation.builder.add_step(kind, key, at, text)
        model, provider = (None, None) if entry.from_hook else (conversation.model, conversation.provider)
        if not conversation.add_usage(key, at, entry.usage, model, provider) and not entry.from_hook:
            conversation.lacks_tokens = True
