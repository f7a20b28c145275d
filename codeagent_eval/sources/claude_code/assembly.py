"""Assembles a session from its main file and its sub-agents' files."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import RequestFailure, Session, StepKind, Subagent
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences, words_of
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.claude_code.changes import ChangeDetails
from codeagent_eval.sources.claude_code.conversation import Conversation
from codeagent_eval.sources.claude_code.file_order import FileOrder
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
from codeagent_eval.sources.reader import GrowingSession, Reading, SourceEntry, StartOver
from codeagent_eval.sources.requests import step_before, time_by_steps

_TYPED = (StepKind.PROMPT, StepKind.COMMAND)


def read_entry(entry: SourceEntry, *, detail: bool) -> Reading:
    """Reads a session's main file and its sub-agents' files. An unreadable sub-agent file costs only a warning."""
    return _SessionBuilder(entry, ChangeDetails() if detail else None, None).reading()


def follow_entry(entry: SourceEntry) -> GrowingSession:
    return _SessionBuilder(entry, None, FileOrder())


class _SessionBuilder:
    """Takes a session's files one by one, and passes each record to the conversation of the agent that wrote it."""

    def __init__(self, entry: SourceEntry, details: ChangeDetails | None, order: FileOrder | None) -> None:
        """Reads the entry. Only a builder that will be given more lines needs an `order`."""
        self._details = details
        self._order = order
        self._entry = entry
        self._ledger = Ledger(entry.path)
        self._conversations = {MAIN: Conversation()}
        self._first_companions: dict[str, str] = {}
        """It maps each agent to the file in which it first wrote, which is "" for the main file."""
        self._spawning_calls: dict[str, str] = {}
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._anchors: list[str] = []
        self._last_uuid: str | None = None
        self._is_turn_open: bool | None = None
        self._damage: dict[str, jsonl.Damage] = {}
        self._bookmarks: dict[str, jsonl.Bookmark] = defaultdict(jsonl.Bookmark)
        self._unreadable: dict[str, Words] = {}
        self.add_new_lines(entry, (entry.path, *entry.companions))

    def add_new_lines(self, entry: SourceEntry, grown: Sequence[str]) -> None:
        if self._unreadable or entry.path != self._entry.path:
            raise StartOver
        self._entry = entry
        for path in grown:
            if path == entry.path:
                self._ledger.begin_main_file()
                self._add_file(path, "")
            else:
                self._add_companion(path)

    def offset_in(self, path: str) -> int | None:
        return None if path in self._unreadable else self._bookmarks[path].offset

    def _add_companion(self, path: str) -> None:
        self._ledger.begin_companion(path)
        if self._order and not self._ledger.project:
            self._order.depends_on_earlier_files(path)
        try:
            self._add_file(path, path)
        except InputError as error:
            self._unreadable[path] = words_of(error)
        except OSError as error:
            message = mark("Skipped the sub-agent log {path}: {reason}.")
            self._unreadable[path] = phrase(message, path=path, reason=error.strerror)

    def _add_file(self, path: str, companion: str) -> None:
        file = Path(path)
        damage = self._damage.setdefault(path, jsonl.Damage(file))
        read = read_detailed_records if self._details else read_records
        admit = self._ledger.admit
        order = self._order
        known_agents = len(self._conversations)
        for number, record in read(file, damage, self._bookmarks[path]):
            name = admit(record)
            if order:
                order.check(companion, record, name)
            if name is not None:
                try:
                    self._add(record, name, damage)
                except ValueError:
                    damage.skip(number)
        self._first_companions |= dict.fromkeys(islice(self._conversations, known_agents, None), companion)

    def _warnings(self) -> list[Words]:
        warnings: list[Words] = []
        for path in (self._entry.path, *self._entry.companions):
            warnings += [self._unreadable[path]] if path in self._unreadable else self._damage[path].warnings()
        return warnings

    def _sort_conversations(self) -> None:
        """Puts the agents in the order of their files, in whatever order those grew."""
        by_file = sorted(self._conversations.items(), key=lambda item: self._first_companions.get(item[0], ""))
        self._conversations = dict(by_file)

    def reading(self) -> Reading:
        self._sort_conversations()
        warnings = self._warnings()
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
            return Reading(entry=self._entry, title_offers=offers, problem=sentences(*warnings) if warnings else None)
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
            warnings=warnings,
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

    def _add(self, record: Record, name: str, damage: jsonl.Damage) -> None:
        conversation = self._conversations.get(name) or self._conversations.setdefault(name, Conversation())
        adds_request = False
        if record.type == "assistant" and isinstance(record.message, Message):
            self._add_assistant(conversation, record, record.message, name)
        elif record.type != "progress":
            if record.type not in KNOWN_TYPES:
                damage.unknown(record.type or "")
            steps = conversation.steps
            steps_before = len(steps)
            self._add_other(conversation, record)
            adds_request = len(steps) > steps_before and steps[steps_before].kind in _TYPED
        if self._details and isinstance(record, DetailedRecord):
            self._details.add(record, conversation)
        if name == MAIN and record.uuid:
            # A summary names the record at which its session was left: the last, or one before a request.
            if adds_request and self._last_uuid:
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
