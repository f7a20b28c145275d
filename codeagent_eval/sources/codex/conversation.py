"""Builds the conversation's steps. Messages are logged twice: as the user saw them, and as the model did."""

from itertools import islice

from codeagent_eval.core.model.session import Step, StepKind
from codeagent_eval.sources import harness_text
from codeagent_eval.sources.codex import prompts
from codeagent_eval.sources.codex.records import Record, text_of

_SAME_WRITE_MS = 50


class Conversation:
    """Builds a thread's steps as its records are added in order, and links each reply to its request."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.rewound: list[Step] = []
        self.copied_steps = 0
        self.instructions = ""
        self._has_events = False
        """It is true once prompts can be taken from events. The oldest files have none."""
        self.has_replied = False
        self._ordinals: dict[str, int] = {}
        self._numbered = 0
        self._turn_starts: set[str] = set()
        self._open_reply: Step | None = None
        self._is_split = False
        """It is true if only an automatic message separates the next reply from the last."""
        self._reply_without_request: Step | None = None
        self._early_request: str | None = None
        self._asked_at: int | None = None
        self._usage_logged_at: int | None = None
        self._shown: dict[str, tuple[Step, list[str]]] = {}
        """It holds the latest `text` and `thinking` that came from events, and their step."""

    def add(self, record: Record, kind: StepKind, text: str = "") -> Step:
        self._numbered += 1
        return self._append(f"step-{self._numbered - 1}", record, kind, text)

    def trust_events(self) -> None:
        """Takes prompts from events from here on, and drops those just taken from the model's view."""
        if not self._has_events:
            while len(self.steps) > self.copied_steps and self.steps[-1].kind in (StepKind.PROMPT, StepKind.HARNESS):
                self.steps.pop()  # the model's view of the first prompt, and whatever was injected before it
        self._has_events = True

    def add_prompt(self, record: Record) -> None:
        self.trust_events()
        if (text := prompts.typed(record.payload.item or record.payload)) is None:
            return
        if not harness_text.is_automatic(text):
            step = self.add(record, StepKind.PROMPT, text)
        elif self.steps:
            step = self.add(record, StepKind.HARNESS, text)
        else:  # the thread was started for this, by another thread or a schedule
            step = self.add(record, StepKind.PROMPT, harness_text.enclosed_task(text))
        self._turn_starts.add(step.id)

    def add_user_item(self, record: Record) -> None:
        content = text_of(record.payload.content)
        self.instructions = self.instructions or prompts.instructions(content)
        if command := prompts.shell_command(content):
            self.add(record, StepKind.COMMAND, f"!{command}")
        elif automatic := prompts.automatic(content):
            self.add_automatic(record, automatic)
        elif not self._has_events and (text := prompts.typed(record.payload)) is not None:
            self._turn_starts.add(self.add(record, StepKind.PROMPT, text).id)

    def add_automatic(self, record: Record, text: str) -> None:
        """Adds a message that no person typed, which ends the reply before it."""
        last = self.steps[-1] if self.steps else None
        is_duplicate = last and last.kind is StepKind.HARNESS and last.text == text
        if text and not is_duplicate:
            is_split = self._is_split or self._open_reply is not None
            self._add_unnumbered(record, StepKind.HARNESS, text)
            self._is_split = is_split
            self._shown.clear()

    def add_words(self, record: Record, field: str, text: str, *, is_event: bool) -> None:
        """Adds to a reply's `text` or `thinking`. What the user saw replaces the model's view of it."""
        self.has_replied = True
        owner, shown = self._shown.get(field, (None, []))
        if not text or (not is_event and owner and (owner is self._open_reply or text == "\n".join(shown))):
            return
        step = self.reply(record)
        if is_event:
            shown = [*shown, text] if owner is step else [text]
            self._shown[field] = (step, shown)
            setattr(step, field, "\n".join(shown))
        else:
            setattr(step, field, f"{getattr(step, field)}\n{text}".lstrip("\n"))

    def add_compaction(self, record: Record) -> None:
        last = self._open_reply
        was_shown = "text" in self._shown and self._shown["text"][0] is last
        is_summary = last and last.text and not last.calls and last.text in (record.payload.message or "")
        if is_summary and not was_shown:
            self.steps.pop()
        self.add(record, StepKind.COMPACTION)
        self.end_turn()

    def reply(self, record: Record) -> Step:
        """Returns the reply that is being written, and starts one if there is none."""
        self.has_replied = True
        if self._open_reply is None:
            add = self._add_unnumbered if self._is_split else self.add
            step = self._open_reply = add(record, StepKind.REPLY, "")
            step.request = self._early_request
            self._early_request = None
            self._reply_without_request = None if step.request else step
            step.started_at = self._asked_at
            self._asked_at = None
        return self._open_reply

    def note_input(self, record: Record) -> None:
        """Notes that the next request is sent after this record."""
        self._asked_at = record.at

    def note_output(self, record: Record) -> None:
        """Notes that the model wrote this record, so its reply lasted until now."""
        if (step := self._open_reply) is None or (at := record.at) is None:
            return
        if step.request is None:
            step.ended_at = at
        elif self._usage_logged_at is not None and at - self._usage_logged_at <= _SAME_WRITE_MS:
            # Older versions log the count, the call and its result together, after the approval and the run.
            step.ended_at = None if step.calls else at

    def note_retry(self, record: Record) -> None:
        self.note_input(record)
        if self._open_reply and self._open_reply.request is None:  # the stream broke part of the way through
            self._open_reply.started_at = self._asked_at
            self._open_reply.ended_at = None

    def link(self, request: str | None, record: Record) -> None:
        """Links a request to its reply. Newer versions log a request's usage after the reply, and older ones before."""
        if request:
            self._usage_logged_at = record.at
        if request and self._reply_without_request:
            self._reply_without_request.request = request
            self._reply_without_request = None
        elif request:
            self._early_request = request

    def end_reply(self) -> None:
        self._open_reply = None
        self._is_split = False

    def end_turn(self) -> None:
        self.end_reply()
        self._reply_without_request = self._early_request = None
        self._shown.clear()

    def end_copy(self) -> None:
        """Marks all the steps so far as history that was copied from another thread."""
        self.copied_steps = len(self.steps)
        for step in self.steps:
            step.started_at = step.ended_at = None  # a copy bears the time of the fork
        self.rewound.clear()  # the parent ran those
        self.end_turn()

    def roll_back(self, turns: int) -> None:
        latest_first = (at for at in reversed(range(len(self.steps))) if self.steps[at].id in self._turn_starts)
        if starts := list(islice(latest_first, max(0, min(turns, len(self.steps))))):
            self._cut(starts[-1])

    def revert_to(self, ordinal: int) -> None:
        """Keeps only what came before `ordinal`."""
        self._cut(sum(self._ordinals[step.id] < ordinal for step in self.steps))

    def _add_unnumbered(self, record: Record, kind: StepKind, text: str) -> Step:
        """Adds a step outside the numbering. Stored ids must not depend on which automatic messages are recognised."""
        return self._append(f"extra-{len(self._ordinals)}", record, kind, text)

    def _append(self, step_id: str, record: Record, kind: StepKind, text: str) -> Step:
        self._ordinals[step_id] = record.ordinal or 0
        self.steps.append(Step(id=step_id, kind=kind, timestamp=record.at, text=text))
        self.end_reply()
        return self.steps[-1]

    def _cut(self, index: int) -> None:
        self.rewound += self.steps[max(index, self.copied_steps) :]
        del self.steps[index:]
        self.copied_steps = min(self.copied_steps, index)
        self.end_turn()
