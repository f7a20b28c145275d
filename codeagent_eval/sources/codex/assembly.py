"""Assembles a session from a thread's rollouts."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.places import RepositoryHints, remote_key
from codeagent_eval.core.model.session import Listing, Session, StepKind, session_id
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences, words_of
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.codex import errors, files, forks, indexes, tools
from codeagent_eval.sources.codex.calls import Calls
from codeagent_eval.sources.codex.conversation import Conversation
from codeagent_eval.sources.codex.limits import PlanLimitLog
from codeagent_eval.sources.codex.records import CALLS, OUTPUTS, Payload, Record, read_records, text_of
from codeagent_eval.sources.codex.usage import SEARCHES, UsageCounter
from codeagent_eval.sources.log_files import OverLimitError
from codeagent_eval.sources.reader import Reading, SourceEntry, StartOver
from codeagent_eval.sources.requests import Failures, time_by_steps

_REPORTS = (*tools.COMMAND_REPORTS, *tools.PATCH_REPORTS, "McpToolCall")
_IMPORTED_TURN = "external-import-turn-"
_IMPORT_MARKER = "<EXTERNAL SESSION IMPORTED>"
_FROM_MODEL = {*CALLS, "agent_message", "AgentMessage", "reasoning", "agent_reasoning", "Reasoning"}
_MESSAGES = {
    "message",
    "agent_message",
    "AgentMessage",
    "HookPrompt",
    "mail",
    "reasoning",
    "agent_reasoning",
    "Reasoning",
    "user_message",
    "UserMessage",
}
_TO_MODEL = {
    *OUTPUTS,
    "message",
    "user_message",
    "UserMessage",
    "HookPrompt",
    "mail",
    "turn_context",
    "task_started",
    "compacted",
}


def _header(path: Path) -> Payload:
    """Returns a file's header.

    Only the first record identifies the file, since a fork copies its parent's header too.
    """
    ids = files.thread_of(path.name)
    for first in islice(read_records(path, jsonl.Damage(path)), 1):
        if first.type == "session_meta" and first.payload.id:
            is_parents = ids and first.line > 1 and first.payload.id != ids[0]  # the file's own is damaged
            return Payload(id=ids[0], forked_from_id=first.payload.id) if ids and is_parents else first.payload
    return Payload(id=ids[0] if ids else path.name.removesuffix(".zst").removesuffix(".jsonl"))


class ThreadBuilder:
    """Takes a thread's rollouts, oldest first, and passes each record to the part that handles its type."""

    def __init__(self, entry: SourceEntry, *, detail: bool) -> None:
        """Reads the entry. An earlier rollout that is unreadable costs only a warning."""
        self._entry = entry
        self._header = header = _header(Path(entry.path))
        self._id = header.id or ""
        self._usage_counter = UsageCounter(self._id)
        self._conversation = Conversation()
        self._calls = Calls(self._conversation.reply, detail=detail)
        self._failures = Failures()
        self._limits = PlanLimitLog()
        self._title = ""
        self._project = header.cwd
        self._is_turn_open: bool | None = None
        self._user_approves = True
        """It is false if a model reviews the requests for permission."""
        self._is_importing = False
        """It is true if the current turn was imported from another agent's session."""
        self._earlier_warnings: list[Words] = []
        self._has_ended_copy_early = False
        """It is true if the log ended in copied history, which further lines might go on with."""
        for earlier in entry.companions:
            self._add_earlier_file(earlier)
        self._add_file(Path(entry.path), header, None)

    def add_new_lines(self, entry: SourceEntry, grown: Sequence[str]) -> None:
        path = Path(entry.path)
        is_same_thread = entry.path == self._entry.path and set(grown) <= {entry.path} and _header(path) == self._header
        if not is_same_thread or self._has_ended_copy_early or forks.find_copy(path, self._header) != self._copy:
            raise StartOver
        self._entry = entry
        self._add_lines(path)

    def offset_in(self, path: str) -> int | None:
        return self._bookmark.offset if path == self._entry.path else None

    def _add_earlier_file(self, path: str) -> None:
        try:
            self._add_file(Path(path), _header(Path(path)), path)
            self._earlier_warnings += self._file_warnings(Path(path))
        except OverLimitError as error:
            self._earlier_warnings.append(words_of(error))
        except (OSError, InputError) as error:
            reason = error.strerror if isinstance(error, OSError) else phrase(mark("it is damaged"))
            message = mark("Skipped the earlier log {path}: {reason}.")
            self._earlier_warnings.append(phrase(message, path=path, reason=reason))

    def _add_file(self, path: Path, header: Payload, companion: str | None) -> None:
        self._copy = forks.find_copy(path, header)
        self._damage = jsonl.Damage(path)
        self._bookmark = jsonl.Bookmark()
        self._conversation.revert_to((header.history_base and header.history_base.end_ordinal_exclusive) or 0)
        self._conversation.has_replied = False
        self._usage_counter.start_file(header, companion)
        self._usage_counter.is_copy = self._copy.end > 0
        self._add_lines(path)

    def _add_lines(self, path: Path) -> None:
        for record in read_records(path, self._damage, self._bookmark):
            if self._usage_counter.is_copy and record.line >= self._copy.end:
                self._end_copy()
            try:
                self._add(record)
            except ValueError:
                self._damage.skip(record.line)
        self._has_ended_copy_early = self._usage_counter.is_copy
        if self._usage_counter.is_copy:
            self._end_copy()

    def _file_warnings(self, path: Path) -> list[Words]:
        """Returns the warnings about the file that was read last."""
        warnings = self._damage.warnings()
        if self._copy.is_estimate:
            message = phrase(
                mark("The totals of {name} are an estimate: the log that it was forked from is gone."), name=path.name
            )
            warnings.append(message)
        return warnings

    def reading(self) -> Reading:
        if self._is_importing:
            self._conversation.end_copy()
            self._has_ended_copy_early = True
        entry = self._entry
        header = self._header
        conversation = self._conversation
        usage = self._usage_counter.usage()
        steps = self._calls.with_scripts_unfolded(conversation.steps)
        rewound = self._calls.with_scripts_unfolded(conversation.rewound)
        warnings = self._earlier_warnings + self._file_warnings(Path(entry.path))
        if not steps and not usage:
            return Reading(entry=entry, problem=sentences(*warnings) if warnings else None)
        visible = {call.id for step in steps for call in step.calls} if entry.companions else set()
        indexed = indexes.of_home(files.home_of(str(Path(entry.path).parent)))
        git = values.mapping(header.git)
        session = Session(
            agent=entry.agent,
            native_id=self._id,
            path=entry.path,
            title=values.title(indexed.names.get(self._id, self._title))
            or values.title_from_request(conversation.steps[conversation.copied_steps :])
            or values.title(header.agent_nickname or "")
            or values.title_from_request(conversation.steps),
            project=self._project,
            copy_of=indexed.originals.get(self._id) if self._is_importing else None,
            is_turn_open=self._is_turn_open,
            awaits_permission_at=self._calls.awaits_permission_at() if self._user_approves else None,
            steps=steps,
            copied_steps=conversation.copied_steps,
            hidden_calls=[call for step in rewound for call in step.calls if call.id not in visible],
            usage=usage,
            instructions=conversation.instructions,
            failures=self._failures.records,
            plan_limits=self._limits.readings(),
            warnings=warnings,
            branch=values.text(git.get("branch")) or None,
            start_commit=values.text(git.get("commit_hash")) or None,
        )
        time_by_steps(usage, (*conversation.steps, *conversation.rewound), is_start_inferred=True)
        if forks.is_subagent(header):
            parent = forks.parent_of(header)
            session.listing = Listing.SUBAGENT
            session.parent_id = parent and session_id(entry.agent, parent)
        elif files.is_archived(entry.path):
            session.listing = Listing.ARCHIVED
        moments = [values.moment(header.timestamp), *(step.timestamp for step in conversation.steps)]
        times = [at for at in (*moments, *(record.timestamp for record in usage)) if at is not None]
        session.created_at = min(times, default=None)
        session.updated_at = max(times, default=None)
        hints = RepositoryHints(remote_key(values.text(git.get("repository_url"))), values.text(git.get("branch")))
        return Reading(entry=entry, session=session, repository_hints=hints)

    def _end_copy(self) -> None:
        self._usage_counter.is_copy = False
        self._title = ""
        self._is_turn_open = None
        # A copy bears the time of the fork, which would pass an old reading or error for a new one.
        self._failures = Failures()
        self._limits = PlanLimitLog()
        self._conversation.end_copy()
        self._calls.end_turn(interrupted=False)

    def _add(self, record: Record) -> None:
        conversation = self._conversation
        kind = record.type
        payload = record.payload
        if kind == "item_completed" and payload.item:
            kind = payload.item.type or ""
            payload = payload.item
        elif kind == "agent_message" and payload.message is None:
            kind = "mail"  # an item of this name, unlike the event, is from another agent
        if kind in SEARCHES:
            self._usage_counter.note_search(kind, payload)
        self._dispatch(record, kind, payload)
        if kind in _FROM_MODEL or payload.role == "assistant":
            conversation.note_output(record)
            self._failures.answered()
        elif kind in _TO_MODEL:
            conversation.note_input(record)

    def _dispatch(self, record: Record, kind: str, payload: Payload) -> None:
        """Handles a record by its kind. For a completed item, `kind` and `payload` are the item's."""
        conversation = self._conversation
        if kind == "token_count":
            conversation.link(self._usage_counter.add_count(record, has_replied=conversation.has_replied), record)
            self._limits.add(record)
        elif kind == "token_usage_record":
            conversation.link(self._usage_counter.add_record(record), record)
        elif kind in CALLS:
            self._calls.add_request(record)
        elif kind in OUTPUTS:
            self._calls.add_output(record)
            conversation.end_reply()
        elif kind in _REPORTS:
            self._calls.add_report(record, payload)
        elif kind in _MESSAGES:
            self._add_message(record, kind, payload)
        else:
            self._add_event(record)

    def _add_message(self, record: Record, kind: str, payload: Payload) -> None:
        conversation = self._conversation
        if kind == "message" and payload.role == "user":
            conversation.add_user_item(record)
        elif kind == "message" and payload.role == "assistant":
            conversation.add_words(record, "text", text_of(payload.content), is_event=False)
        elif kind in ("agent_message", "AgentMessage"):
            text = payload.message if kind == "agent_message" else text_of(payload.content)
            if not (self._is_importing and text == _IMPORT_MARKER):
                conversation.add_words(record, "text", text or "", is_event=True)
        elif kind in ("HookPrompt", "mail"):
            conversation.add_automatic(record, text_of(payload.fragments or payload.content))
        elif kind in ("reasoning", "agent_reasoning", "Reasoning"):
            text = text_of(payload.text or payload.summary or payload.summary_text)
            conversation.add_words(record, "thinking", text, is_event=kind != "reasoning")
        elif kind in ("user_message", "UserMessage"):
            conversation.add_prompt(record)
            self._usage_counter.note_prompt()

    def _add_event(self, record: Record) -> None:
        conversation = self._conversation
        kind = record.type
        payload = record.payload
        if kind == "turn_context":
            self._usage_counter.note_context(payload)
            self._project = self._project or payload.cwd
            self._user_approves = payload.approvals_reviewer in (None, "user")
        elif kind in ("task_started", "turn_started"):
            self._start_turn(payload.turn_id)
        elif kind == "turn_aborted":
            is_by_user = payload.reason in (None, "interrupted")
            if is_by_user:
                conversation.add(record, StepKind.INTERRUPT, "Request interrupted by user")
            self._end_turn(interrupted=is_by_user)
            self._is_turn_open = False
        elif kind in ("error", "task_complete", "turn_complete"):
            self._add_error(record)
            self._is_turn_open = False
        elif kind == "stream_error":
            self._add_retry(record)
        elif kind == "thread_settings_applied":
            self._usage_counter.note_settings(payload)
        elif kind == "compacted":
            conversation.add_compaction(record)
        elif kind == "thread_rolled_back":
            conversation.roll_back(values.count(payload.num_turns))
        elif kind == "thread_name_updated":
            self._title = payload.thread_name or ""

    def _add_error(self, record: Record) -> None:
        """Adds the error that a record holds, unless the last step already shows it."""
        text = errors.message_of(record.payload)
        if not text or any(step.kind is StepKind.ERROR and step.text == text for step in self._conversation.steps[-1:]):
            return
        step = self._conversation.add(record, StepKind.ERROR, text)
        if failure := errors.failure_of(record, self._usage_counter.model, step.id):
            self._failures.gave_up(failure)

    def _add_retry(self, record: Record) -> None:
        self._conversation.note_retry(record)
        steps = self._conversation.steps
        if failure := errors.failure_of(record, self._usage_counter.model, steps[-1].id if steps else None):
            self._failures.retrying(failure, errors.attempt_number(record.payload))

    def _start_turn(self, turn_id: str | None) -> None:
        self._conversation.trust_events()
        was_importing = self._is_importing
        self._is_importing = (turn_id or "").startswith(_IMPORTED_TURN)
        if was_importing and not self._is_importing:
            self._conversation.end_copy()
        self._usage_counter.start_turn(turn_id)
        self._end_turn()
        self._is_turn_open = not self._is_importing

    def _end_turn(self, *, interrupted: bool = False) -> None:
        self._conversation.end_turn()
        self._failures.abandon()
        self._calls.end_turn(interrupted=interrupted)
