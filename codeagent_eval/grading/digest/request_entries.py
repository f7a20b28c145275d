"""Turns one request into digest entries, and groups them by the part that they play in it."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from codeagent_eval.analysis.consent import is_approval
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.verdicts.feedback import prompt_step
from codeagent_eval.core.model.session import CallStatus, StepKind, ToolCall, ToolKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.grading.digest.entries import CallEntry, DigestEntry, PromptEntry, TextEntry

_LABELS = {
    StepKind.PROMPT: "USER",
    StepKind.COMMAND: "USER COMMAND",
    StepKind.REPLY: "AGENT",
    StepKind.INTERRUPT: "USER INTERRUPTED",
    StepKind.COMPACTION: "CONTEXT COMPACTED",
    StepKind.ERROR: "ERROR",
    StepKind.HARNESS: "AUTOMATIC MESSAGE",
}
_PLAN_TOOL = re.compile(r"exit_?plan|create_?plan|plan_mode_respond", re.IGNORECASE)
_PLAN_FILE = re.compile(r"\.(?:claude|codex|gemini|cursor|opencode)/(?:.*/)?plans?/")
_QUESTION_TOOL = re.compile(r"ask_?user|question|user_input", re.IGNORECASE)
_READS = re.compile(r"(?:^|[;&\n] ?)(?:cat|sed -n|head|nl|bat|type|Get-Content) ")
_DOCUMENT = re.compile(r"[^\s/\\'\"]{1,100}\.(?:mdx?|txt|rst|org|adoc)\b")
_ISSUE = re.compile(r"\b(?:gh|glab) issue view \D{0,100}(\d+)")
_TASK_NAME = re.compile(
    r"task|problem|issue|spec|plan|todo|prd|requirement|instruction|ticket|design|handoff|brief|bug|prompt"
    r"|任务|需求|计划|方案|问题|设计|仕様|課題|要件|計画|設計|タスク",
    re.IGNORECASE,
)
_PROMPT_READ = 20_000
_TARGET_READ = 400
_SHORT_PROMPT = 300
_TASK_FILES_KEPT = 2
_FILES_NAMED = 3


class Call(NamedTuple):
    """Pairs a tool call with its entry."""

    call: ToolCall
    entry: CallEntry


class RequestEntries:
    """Holds the entries of one request. Each list is in the session's order."""

    def __init__(
        self, position: int, request: UserRequest, calls_at: Callable[[int], Sequence[Call]], scrubber: Scrubber
    ) -> None:
        self.position = position
        self.steps = range(request.first, request.last + 1)
        self.messages: dict[int, DigestEntry] = {}
        self.calls: list[Call] = []
        self.timeline: list[DigestEntry] = []
        self._request = request
        self._scrubber = scrubber
        asked_at = prompt_step(request)
        for number, step in request.numbered():
            if step.text.strip() or step.kind is not StepKind.REPLY:
                self.messages[number] = self._message(number, step.kind, step.text, number == asked_at)
                self.timeline.append(self.messages[number])
            self.calls += calls_at(number)
            self.timeline += (entry for _, entry in calls_at(number))
        for entry in self.timeline:
            entry.request = position

        self.prompts = [
            entry for number, entry in self.messages.items() if number == asked_at or self._is(number, StepKind.PROMPT)
        ]
        self.replies = self.of_kind(StepKind.REPLY)
        self.last_words = self._last_words()
        self.plans = self._plans()
        self.task_files = self._task_files()
        self.answers = [
            entry for call, entry in self.calls if call.status is CallStatus.REFUSED or _is_answered_question(call)
        ]
        """These calls hold the user's say in the middle of the work: an answer to a question, or a refusal."""
        self.is_go_ahead = is_approval(request.prompt.strip())
        self._work = self._work_done()

    def of_kind(self, kind: StepKind) -> list[DigestEntry]:
        return [entry for number, entry in self.messages.items() if self._is(number, kind)]

    def note(self, calls_left_out: int) -> str:
        """Returns the line that stands for what the digest leaves out of this request."""
        what = f"{calls_left_out} of {len(self.calls)} tool calls" if calls_left_out else "messages"
        return f"[… request {self.position + 1} {self._work}; {what} left out …]"

    def _is(self, number: int, kind: StepKind) -> bool:
        return self._request.steps[number - self._request.first].kind is kind

    def _message(self, number: int, kind: StepKind, text: str, is_request: bool) -> DigestEntry:
        read = cache(partial(self._scrubber.text, text))
        head = _LABELS[kind]
        if is_request or kind is StepKind.PROMPT:
            head = f"REQUEST {self.position + 1}, {head}"
        if kind in (StepKind.PROMPT, StepKind.COMMAND):
            # A long prompt tends to end in pasted text, so more of its start is kept.
            return PromptEntry([number], head, read, start_share=0.8)
        return TextEntry([number], head, read)

    def _last_words(self) -> list[DigestEntry]:
        """Returns the agent's last message, any call that closed its turn, and an error or interrupt after them."""
        last_reply = self._request.last_reply
        closing = [entry for call, entry in self.calls if call.ends_turn and entry.steps[0] == last_reply]
        stops = [*self.of_kind(StepKind.ERROR)[-1:], *self.of_kind(StepKind.INTERRUPT)[-1:]]
        return [*self.replies[-1:], *closing[-1:], *(entry for entry in stops if entry.steps[0] > last_reply)]

    def _plans(self) -> list[DigestEntry]:
        """Returns the last plan that was put to the user. The tool may hold its text, or leave that to a plan file."""
        proposed = [each for each in self.calls if _PLAN_TOOL.search(each.call.name)][-1:]
        if proposed and max(len(proposed[0].call.target), len(proposed[0].call.output)) < _SHORT_PROMPT:
            files = [each for each in self.calls if each.call.content and _PLAN_FILE.search(each.call.target)]
            proposed = files[-1:] + proposed
        for _, entry in proposed:
            entry.is_document = True
        return [entry for _, entry in proposed]

    def _task_files(self) -> list[DigestEntry]:
        """Returns the calls that first read a task to which the prompt points: a document, an issue or a web page."""
        typed = (step.text for step in self._request.steps if step.kind in (StepKind.PROMPT, StepKind.COMMAND))
        prompt = "\n".join(typed)[:_PROMPT_READ]
        seen: set[str] = set()
        found = []
        for call, entry in self.calls:
            if call.kind in (ToolKind.WRITE, ToolKind.EDIT):
                seen.update(map(file_name, call.paths))
            elif call.output and call.status in (CallStatus.OK, CallStatus.UNKNOWN):
                names = [name for name in _names_read(call) if name not in seen and name in prompt]
                seen.update(names)
                is_task = bool(names) and bool(_TASK_NAME.search(call.target[:_TARGET_READ]))
                if is_task or (names and len(prompt) < _SHORT_PROMPT):
                    found.append((not is_task, entry))
        entries = [entry for _, entry in sorted(found, key=lambda pair: pair[0])[:_TASK_FILES_KEPT]]
        for entry in entries:
            entry.is_document = True
        return list(entries)

    def _work_done(self) -> str:
        paths = list(dict.fromkeys(change.file.path for change in self._request.changes))
        if not paths:
            return "changed files" if self._request.unlisted_edits else "changed no file"
        names = [one_line(file_name(self._scrubber.text(path)), 30) for path in paths[:_FILES_NAMED]]
        more = f" and {len(paths) - len(names)} more" if len(paths) > len(names) else ""
        return f"changed {', '.join(names)}{more}"


def _is_answered_question(call: ToolCall) -> bool:
    return call.status is CallStatus.OK and bool(_QUESTION_TOOL.search(call.name))


def _names_read(call: ToolCall) -> list[str]:
    """Returns the words by which a prompt would point to what the call reads."""
    target = call.target[:_TARGET_READ]
    if call.kind is ToolKind.WEB:
        return [target] if target.startswith("http") else []
    if call.kind is ToolKind.READ or (call.command and _READS.search(target) and "<<" not in target):
        return _DOCUMENT.findall(target)
    return _ISSUE.findall(target) if call.command else []
