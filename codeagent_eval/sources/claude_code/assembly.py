"""Assembles a session from its main file and its sub-agents' files."""

from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.places import RepositoryHints
from codeagent_eval.core.model.session import RequestFailure, Session, StepKind, Subagent
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences, words_of
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.claude_code.branches import Branches
from codeagent_eval.sources.claude_code.changes import ChangeDetails
from codeagent_eval.sources.claude_code.conversation import Conversation
from codeagent_eval.sources.claude_code.costs import Costs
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
from codeagent_eval.sources.claude_code.repository import with_branch, with_worktree
from codeagent_eval.sources.claude_code.responses import Responses
from codeagent_eval.sources.claude_code.usage import UsageCounter
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.requests import step_before, time_by_steps

_TYPED = (StepKind.PROMPT, StepKind.COMMAND)
_MAIN = ""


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
        self._usage_counter = UsageCounter()
        self._responses = Responses(entry.path)
        self._branches = Branches()
        self._costs = Costs()
        self._conversations = {_MAIN: Conversation()}
        self._agent_by_uuid: dict[str, str] = {}
        """It holds every record seen so far."""
        self._spawning_calls: dict[str, str] = {}
        self._session_ids: dict[str, None] = {}
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        self._anchors: list[str] = []
        self._last_uuid: str | None = None
        self._project: str | None = None
        self._hints = RepositoryHints()
        self._is_turn_open: bool | None = None
        self.warnings: list[Words] = []

    def add_file(self, path: Path, *, is_companion: bool = False) -> None:
        damage = jsonl.Damage(path)
        read = read_detailed_records if self._details else read_records
        for number, record in read(path, damage):
            if record.uuid in self._agent_by_uuid:
                continue
            if is_companion:
                record.is_sidechain = True
                record.agent_id = record.agent_id or path.stem.removeprefix("agent-")
            elif record.session_id:
                self._session_ids[record.session_id] = None
            try:
                self._add(record, str(path) if is_companion else None)
            except ValueError:
                damage.skip(number)
        self.warnings += damage.warnings()

    def reading(self) -> Reading:
        own = [title for leaf, title in self._summaries.items() if leaf in self._agent_by_uuid]
        offers = {
            leaf: values.title(title) for leaf, title in self._summaries.items() if leaf not in self._agent_by_uuid
        }
        main = self._conversations[_MAIN]
        usage = self._usage_counter.usage()
        self._costs.apply(usage)
        if not main.steps and not usage:
            return Reading(
                entry=self._entry, title_offers=offers, problem=sentences(*self.warnings) if self.warnings else None
            )
        title = self._titles.get("custom") or self._titles.get("ai") or (own[-1] if own else "")
        session = Session(
            agent=self._entry.agent,
            native_id=self._native_id(),
            path=self._entry.path,
            title=values.title(title) or values.title_from_request(main.steps),
            project=self._project,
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
        replies = [
            step
            for conversation in self._conversations.values()
            for step in (*conversation.steps, *conversation.rewound)
        ]
        self._responses.correct_keys([*usage, *replies])
        time_by_steps(usage, replies, is_start_inferred=True)
        times = [part.timestamp for part in main.steps if part.timestamp is not None]
        times += [part.timestamp for part in usage if part.timestamp is not None]
        session.created_at = min(times, default=None)
        session.updated_at = max(times, default=None)
        anchors = [] if title else [*self._anchors, *filter(None, [self._last_uuid])]
        return Reading(
            entry=self._entry, session=session, title_anchors=anchors, title_offers=offers, repository_hints=self._hints
        )

    def _add(self, record: Record, companion: str | None) -> None:
        parent = record.parent_uuid if record.parent_uuid and record.parent_uuid in self._agent_by_uuid else None
        name = self._sidechain_of(record, parent) if record.is_sidechain else _MAIN
        if name == _MAIN and record.uuid and self._branches.is_replay(record):
            self._agent_by_uuid[record.uuid] = name
            return
        conversation = self._conversations.get(name) or self._conversations.setdefault(name, Conversation())
        if record.cwd and not self._project:
            self._project = record.cwd
            self._hints = with_branch(self._hints, record)
        record.type = record.type and record.type.strip().lower()
        steps_before = len(conversation.steps)
        if record.type == "assistant" and isinstance(record.message, Message):
            self._add_assistant(conversation, record, record.message, name, companion)
        else:
            self._add_other(conversation, record, parent)
        if self._details and isinstance(record, DetailedRecord):
            self._details.add(record, conversation)
        if not record.uuid:
            return
        self._agent_by_uuid[record.uuid] = name
        if name == _MAIN:
            # A summary names the record at which its session was left: the last, or one before a request.
            steps = conversation.steps
            if self._last_uuid and len(steps) > steps_before and steps[steps_before].kind in _TYPED:
                self._anchors.append(self._last_uuid)
            self._last_uuid = record.uuid

    def _add_other(self, conversation: Conversation, record: Record, parent: str | None) -> None:
        """Handles a record that is not the model's. `parent` is the uuid of the record before it."""
        if record.type == "user" and isinstance(record.message, Message):
            blocks = blocks_of(record.message.content)
            conversation.add_user(record, blocks, self._branches.point_before(record, parent))
            if isinstance(record.tool_use_result, ToolUseResult) and blocks:
                self._note_tool_result(record.tool_use_result, blocks[0].tool_use_id)
        elif record.type == "cost-state":
            self._costs.add_state(record)
        elif record.type == "worktree-state":
            self._hints = with_worktree(self._hints, record)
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
            self._note_title(record)

    def _add_assistant(
        self, conversation: Conversation, record: Record, message: Message, name: str, companion: str | None
    ) -> None:
        if name == _MAIN:  # Many versions log no reason, even in a turn's last reply.
            self._is_turn_open = message.stop_reason == "tool_use" if message.stop_reason else None
        if message.model != "<synthetic>":
            request = self._responses.key_of(record, message, name or None, conversation.inputs)
            self._usage_counter.add(request, record, message, companion, name or None)
            blocks = blocks_of(message.content)
            conversation.add_reply(record, message, blocks, request)
            self._costs.add_reply(record, blocks, request)
        elif record.is_api_error_message:
            conversation.add_error(record, text_of(blocks_of(message.content)))

    def _note_tool_result(self, result: ToolUseResult, call_id: str | None) -> None:
        if result.agent_id:
            self._spawning_calls[str(result.agent_id)] = call_id or ""
        if result.search_count:
            self._costs.add_searches(call_id, result.search_count)

    def _sidechain_of(self, record: Record, parent: str | None) -> str:
        # Version 1 interleaves parallel sub-agents with no agent id: only the chain tells them apart.
        return record.agent_id or self._agent_by_uuid.get(parent or "") or record.uuid or "sidechain"

    def _note_title(self, record: Record) -> None:
        if record.type == "custom-title" and record.custom_title:
            self._titles["custom"] = record.custom_title
        elif record.type == "ai-title" and record.ai_title:
            self._titles["ai"] = record.ai_title
        elif record.type == "summary" and isinstance(record.summary, str) and record.leaf_uuid:
            self._summaries.pop(record.leaf_uuid, None)
            self._summaries[record.leaf_uuid] = record.summary

    def _native_id(self) -> str:
        # A resumed file can begin with records that still carry the earlier session's id.
        stem = Path(self._entry.path).stem
        return stem if stem in self._session_ids else next(reversed(self._session_ids), stem)

    def _failures(self) -> list[RequestFailure]:
        found = []
        main = self._conversations[_MAIN]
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
            if name != _MAIN and not _is_housekeeping(name, conversation)
        ]


def _is_housekeeping(name: str, conversation: Conversation) -> bool:
    return not conversation.steps or name.startswith("acompact-") or conversation.steps[0].text == "Warmup"
