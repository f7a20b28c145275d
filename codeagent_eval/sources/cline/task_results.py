"""Finds the results of a task's calls in the message that follows them, and works out how each call ended."""

import re
from collections import defaultdict, deque
from typing import NamedTuple

from codeagent_eval.core.model.session import CallStatus, FileReport, ToolCall, ToolKind
from codeagent_eval.sources.cline.denials import denial
from codeagent_eval.sources.cline.records import Message, content_text
from codeagent_eval.sources.cline.task_calls import ToolUse

_NAME = re.compile(r"\[(\w+)")
_END_OF_HEADING = re.compile(r"\] Result:(?:\n|\Z)")
_SKIPPED = re.compile(r"(?:Skipping tool|Tool) [^\n\[]{0,100}\[(\w+)")
_NEVER_RAN = "was not executed because a tool has already been used"
_ERROR = re.compile(r"The tool execution failed with the following error:\n<error>\n(.*)\n</error>", re.DOTALL)
_EXIT_CODE = re.compile(r"Command (?:executed|failed)[^\n]{0,40}? ?\(?exit code (-?\d+)")
_KILLED = ("Command terminated by signal", "Command execution timed out")
_SAVED_FILE = re.compile(r'<final_file_content path="[^\n]*">\n')
_ALTERED_ON_SAVING = ("The user made the following updates", "applied the following auto-formatting")


class Results:
    """Holds the results in one message. Those of XML calls have no ids, and are matched by tool name and order."""

    def __init__(self, message: Message) -> None:
        self._by_id: dict[str, str] = {}
        self._by_name: dict[str, deque[str]] = defaultdict(deque)
        blocks = iter(message.blocks)
        for block in blocks:
            text = block.text or ""
            if block.type == "tool_result":
                self._by_id[block.tool_use_id] = _split_heading(content_text(block.content)).output
            elif skipped := _SKIPPED.match(text):
                self._by_name[skipped[1]].append(text)
            elif (result := _split_heading(text)).name:
                # Until late 2025, the heading and the output were separate blocks.
                following = None if result.output else next(blocks, None)
                self._by_name[result.name].append(result.output or (following and following.text) or "")

    def take(self, use: ToolUse) -> str | None:
        if use.id in self._by_id:
            return self._by_id[use.id]
        waiting = self._by_name["subagents" if use.name == "use_subagents" else use.name]
        return waiting.popleft() if waiting else None


class _Result(NamedTuple):
    name: str
    output: str


def _split_heading(text: str) -> _Result:
    name = _NAME.match(text)
    end = _END_OF_HEADING.search(text) if name else None
    return _Result(name[1], text[end.end() :]) if name and end else _Result("", text)


def outcome(kind: ToolKind, output: str) -> tuple[CallStatus, str]:
    if error := _ERROR.match(output):
        return denial(error[1]) or CallStatus.FAILED, error[1]
    if denied := denial(output[:2000].partition("\n")[0]):
        return denied, output
    if _SKIPPED.match(output) and _NEVER_RAN in output:
        return CallStatus.BLOCKED, output
    if kind is not ToolKind.SHELL:
        return CallStatus.OK, output
    if code := _EXIT_CODE.match(output):
        return CallStatus.OK if code[1] == "0" else CallStatus.FAILED, output
    # The editor's terminal often gives no exit code.
    return CallStatus.FAILED if output.startswith(_KILLED) else CallStatus.UNKNOWN, output


def note_saved_file(call: ToolCall, *, existed: bool | None) -> None:
    """Takes what a write left in the file from its result, which ends with the whole file and some advice."""
    opening = _SAVED_FILE.search(call.output)
    if call.status is not CallStatus.OK or not opening or len(call.paths) != 1 or call.name == "apply_patch":
        return
    remarks = call.output[: opening.start()]
    saved, closing, advice = call.output[opening.end() :].rpartition("\n</final_file_content>")
    if not closing:
        return
    problems = advice.partition("New problems detected")
    call.output = f"{remarks.partition('Here is the full, updated content')[0]}{problems[1]}{problems[2]}".strip()
    if call.kind is ToolKind.WRITE:
        call.reports = (FileReport(path=call.paths[0], after=saved, existed=existed),)
    elif any(words in remarks for words in _ALTERED_ON_SAVING):
        call.reports = (FileReport(path=call.paths[0], after=saved, existed=True),)
