"""Assembles a session from its main file and its sub-agents' files."""

from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import RequestFailure, Session, StepKind, Subagent
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences, words_of
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.claude_code.changes import ChangeDetails
from codeagent_eval.sources.claude_code.conversation import Conversation
from codeagent_eval.sources.claude_code.ledger import MAIN, Ledger
from codeagent_eval.sources.claude_code.record_types import KNOWN_TYPES
from codeagent_eval.sources.claude_code.records import (
    DetailedRecord,
    Message,
    Record,
    ToolUseResult,
    blocks_of,
    read_detailed_records,
    read_records,
    text_of,
)
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.requests import step_before, time_by_steps

_TYPED = (StepKind.PROMPT, StepKind.COMMAND)


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    """Reads a session's main file and its sub-agents' files. An unreadable sub-agent file costs only a warning."""
    builder = _SessionBuilder(entry, detail=detail)
    builder.add_file(Path(entry.path))
    for companion in entry.companions:
        try:
            builder.add_file(Path(companion), is_companion=True)
        except InputError as error:
            builder.warnings.append(words_of(error))
        except OSError as error:
            message = mark("Skipped the sub-agent log {path}: {reason}.")
            builder.warnings.append(phrase(message, path=companion, reason=error.strerror))
    return builder.reading()


class _SessionBuilder:
    """Takes a session's files one by one, and passes each record to the conversation of the agent that wrote it."""

    def __init__(self, entry: SourceEntry, *, detail: bool) -> None:
        self._details = ChangeDetails() if detail else None
        self._entry = entry
        self._ledger = Ledger(entry.path)
        self._conversations = {MAIN: Conversation()}
        self._spawning_calls: dict[str, str] = {}
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._anchors: list[str] = []
        self._last_uuid: str | None = None
        self._is_turn_open: bool | None = None
        self.warnings: list[Words] = []

    def add_file(self, path: Path, *, is_companion: bool = False) -> None:
        damage = jsonl.Damage(path)
        read = read_detailed_records if self._details else read_records
        if is_companion:
            self._ledger.begin_companion(str(path))
        admit = self._ledger.admit
        for number, record in read(path, damage):
            if (name := admit(record)) is not None:
                if record.type not in KNOWN_TYPES:
                    damage.unknown(record.type or "")
                try:
                    self._add(record, name)
                except ValueError:
                    damage.skip(number)
        self.warnings += damage.warnings()

    def reading(self) -> Reading:
        seen = self._ledger.agent_by_uuid
        own = [title for leaf, title in self._summaries.items() if leaf in seen]
        offers = {leaf: values.title(title) for leaf, title in self._summaries.items() if leaf not in seen}
        main = self._conversations[MAIN]
        replies = [
            step
            for conversation in self._conversations.values()
            for step in (*conversation.steps, *conversation.rewound)
        ]
        usage = self._ledger.usage(replies)
        if not main.steps and not usage:
            return Reading(
                entry=self._entry, title_offers=offers, problem=sentences(*self.warnings) if self.warnings else None
            )
        title = self._titles.get("custom") or self._titles.get("ai") or (own[-1] if own else "")
        session = Session(
            agent=self._entry.agent,
            native_id=self._ledger.native_id,
            path=self._entry.path,
            title=values.title(title) or values.title_from_request(main.steps),
            project=self._ledger.project,
            automated=main.is_scheduled,
            is_turn_open=self._is_turn_open,
            steps=main.steps,
            hidden_calls=[call for step in main.rewound for call in step.calls],
            subagents=self._subagents(),
            usage=usage,
            failures=self._failures(),
            warnings=self.warnings,
        )
        if self._details:
            self._details.finish(session)
        time_by_steps(usage, replies, is_start_inferred=True)
        times = [part.timestamp for part in main.steps if part.timestamp is not None]
        times += [part.timestamp for part in usage if part.timestamp is not None]
        session.created_at = min(times, default=None)
        session.updated_at = max(times, default=None)
        anchors = [] if title else [*self._anchors, *filter(None, [self._last_uuid])]
        return Reading(
            entry=self._entry,
            session=session,
            title_anchors=anchors,
            title_offers=offers,
            repository_hints=self._ledger.hints,
        )

    def _add(self, record: Record, name: str) -> None:
        conversation = self._conversations.get(name) or self._conversations.setdefault(name, Conversation())
        steps_before = len(conversation.steps)
        if record.type == "assistant" and isinstance(record.message, Message):
            self._add_assistant(conversation, record, record.message, name)
        elif record.type != "progress":
            self._add_other(conversation, record)
        if self._details and isinstance(record, DetailedRecord):
            self._details.add(record, conversation)
        if name == MAIN and record.uuid:
            # A summary names the record at which its session was left: the last, or one before a request.
            steps = conversation.steps
            if self._last_uuid and len(steps) > steps_before and steps[steps_before].kind in _TYPED:
                self._anchors.append(self._last_uuid)
            self._last_uuid = record.uuid

    def _add_other(self, conversation: Conversation, record: Record) -> None:
        """Handles a record that is not the model's."""
        if record.type == "user" and isinstance(record.message, Message):
            blocks = blocks_of(record.message.content)
            parent = record.parent_uuid if record.parent_uuid in self._ledger.agent_by_uuid else None
            conversation.add_user(record, blocks, self._ledger.branches.point_before(record, parent or None))
            if isinstance(result := record.tool_use_result, ToolUseResult) and blocks:
                self._ledger.add_result(result, blocks[0].tool_use_id)
                if result.agent_id:
                    self._spawning_calls[str(result.agent_id)] = blocks[0].tool_use_id or ""
        elif record.type == "system":
            conversation.add_system(record)
            if record.subtype == "turn_duration" and not record.is_sidechain:
                self._is_turn_open = False
        elif attached := record.attachment:
            conversation.note_input(record)
            if attached.type == "queued_command" and attached.command_mode in (None, "prompt", "task-notification"):
                record.origin = attached.origin
                record.is_meta = attached.is_meta
                record.prompt_source = "system" if attached.command_mode == "task-notification" else None
                conversation.add_user(record, blocks_of(attached.prompt), None)
        else:
            self._ledger.add_state(record)
            self._note_title(record)

    def _add_assistant(self, conversation: Conversation, record: Record, message: Message, name: str) -> None:
        if name == MAIN:  # Many versions log no reason, even in a turn's last reply.
            self._is_turn_open = message.stop_reason == "tool_use" if message.stop_reason else None
        if request := self._ledger.add_reply(record, message, name, conversation.inputs):
            conversation.add_reply(record, message, blocks_of(message.content), request)
        elif record.is_api_error_message:
            conversation.add_error(record, text_of(blocks_of(message.content)))

    def _note_title(self, record: Record) -> None:
        if record.type == "custom-title" and record.custom_title:
            self._titles["custom"] = record.custom_title
        elif record.type == "ai-title" and record.ai_title:
            self._titles["ai"] = record.ai_title
        elif record.type == "summary" and isinstance(record.summary, str) and record.leaf_uuid:
            self._summaries.pop(record.leaf_uuid, None)
            self._summaries[record.leaf_uuid] = record.summary

    def _failures(self) -> list[RequestFailure]:
        found = []
        main = self._conversations[MAIN]
        for name, conversation in self._conversations.items():
            for failure in conversation.failures.records:
                if conversation is not main:
                    failure.subagent = name
                    failure.step_id = step_before(main.steps, failure.timestamp)
                found.append(failure)
        return found

    def _subagents(self) -> list[Subagent]:
        return [
            Subagent(
                id=name,
                parent_call_id=self._spawning_calls.get(name),
                task=conversation.steps[0].text,
                calls=[call for step in conversation.steps for call in step.calls],
            )
            for name, conversation in self._conversations.items()
            if name != MAIN and not _is_housekeeping(name, conversation)
        ]


def _is_housekeeping(name: str, conversation: Conversation) -> bool:
    return not conversation.steps or name.startswith("acompact-") or conversation.steps[0].text == "Warmup"
