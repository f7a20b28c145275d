"""Reads a transcript, which holds the messages and the calls, but no results, model or tokens."""

import re
from pathlib import Path
from typing import Any

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Listing, RequestFailure, StepKind, ToolCall, ToolKind, session_id
from codeagent_eval.core.text.phrases import Words, words_of
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cursor import prompts, tools, transcript_files
from codeagent_eval.sources.cursor.projects import project_of
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.walking import describe_os_error

_TURN_ENDED = "turn_ended"
_IGNORED_TYPES = ("metadata",)
_HIDDEN_REASONING = re.compile(r"(?m)^\[REDACTED\]$")
_STOPPED_BY_USER = "User aborted"


class _Block(msgspec.Struct, gc=False):
    type: str
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(msgspec.Struct, gc=False):
    content: list[_Block] | str = ""


class _Record(msgspec.Struct, gc=False):
    role: str = ""
    message: _Message | None = None
    type: str = ""
    status: str = ""
    error: str | None = None


_RECORD = msgspec.json.Decoder(_Record)


def read_transcript(entry: SourceEntry) -> Reading:
    path = Path(entry.path)
    main = _Transcript(path)
    builder = main.builder
    warnings = main.damage.warnings() + _adopt_subagents(builder, entry.companions)
    folder = transcript_files.project_folder_of(path)
    calls = [*builder.calls.values(), *(call for subagent in builder.subagents for call in subagent.calls)]
    parent = transcript_files.parent_of(path)
    return builder.finish(
        entry,
        transcript_files.native_id_of(path),
        warnings,
        project=project_of(folder, calls) if folder else None,
        parent_id=session_id(entry.agent, parent) if parent else None,
        listing=Listing.SUBAGENT if parent else Listing.LISTED,
        updated_at=entry.modified,
        lacks_tokens=any(step.kind is StepKind.REPLY for step in builder.steps),
        lacks_results=True,
    )


def _adopt_subagents(builder: SessionBuilder, files: tuple[str, ...]) -> list[Words]:
    """Adds the sub-agents, and returns the warnings about their files. Only its task links one to a call."""
    warnings: list[Words] = []
    delegations = [call for call in builder.calls.values() if call.kind is ToolKind.DELEGATE]
    for path in map(Path, files):
        try:
            child = _Transcript(path)
        except (OSError, InputError) as error:
            warnings.append(describe_os_error(path, error) if isinstance(error, OSError) else words_of(error))
            continue
        warnings += child.damage.warnings()
        task = next((step.text for step in child.builder.steps if step.kind is StepKind.PROMPT), "")
        call = next((call for call in delegations if _gave_task(call, task)), None)
        if call:
            delegations = [other for other in delegations if other is not call]
        builder.adopt(child.builder, path.stem, call.id if call else None)
    return warnings


def _gave_task(call: ToolCall, task: str) -> bool:
    prompt = call.arguments.get("prompt")
    return isinstance(prompt, str) and prompt.split() == task.split()


class _Transcript:
    """Reads one file into a builder. Nothing in it has an id, so the numbers of the lines serve."""

    def __init__(self, path: Path) -> None:
        self.builder = SessionBuilder()
        self.damage = jsonl.Damage(path)
        for line, record in jsonl.records(path, _RECORD, (_TURN_ENDED,), self.damage, ignored=_IGNORED_TYPES):
            try:
                self._add(str(line), record)
            except ValueError:
                self.damage.skip(line)

    def _add(self, step_id: str, record: _Record) -> None:
        if record.type == _TURN_ENDED:
            self._end_turn(step_id, record)
        elif record.message and record.role in ("user", "assistant"):
            content = record.message.content
            blocks = [_Block("text", content)] if isinstance(content, str) else content
            for block in blocks:
                if block.type not in ("text", "tool_use"):
                    self.damage.unknown(block.type)
            text = "\n".join(block.text for block in blocks if block.type == "text")
            if record.role == "user":
                self._add_user_message(step_id, text)
            else:
                self._add_reply(step_id, text, [block for block in blocks if block.type == "tool_use"])
        elif record.type not in _IGNORED_TYPES:
            self.damage.unknown(record.type or record.role)

    def _add_user_message(self, step_id: str, text: str) -> None:
        kind, words = prompts.user_message(text)
        if words:
            self.builder.add_step(kind, step_id, prompts.time_sent(text), words)

    def _add_reply(self, step_id: str, text: str, calls: list[_Block]) -> None:
        words = _HIDDEN_REASONING.sub("", text).strip()
        if not words and not calls:
            tools.end_turn(self.builder)  # The model answered the last result, and had nothing to say.
            return
        reply = self.builder.add_step(StepKind.REPLY, step_id, None, words)
        for number, block in enumerate(calls, 1):
            tools.add_call(self.builder, reply, f"{step_id}.{number}", block.name, block.input, None)

    def _end_turn(self, step_id: str, record: _Record) -> None:
        error = record.error or ""
        if record.status == "success":
            tools.end_turn(self.builder)
        elif record.status == "aborted" or error.startswith(_STOPPED_BY_USER):
            self.builder.add_step(StepKind.INTERRUPT, step_id, None)
        elif record.status == "error":
            step = self.builder.add_step(StepKind.ERROR, step_id, None, error)
            self.builder.failures.gave_up(RequestFailure(text=error, step_id=step.id))
        else:
            self.damage.unknown(f"{_TURN_ENDED}:{record.status}")
