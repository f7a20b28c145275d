"""Builds the reply to one request of a task: from the history if that has it, and otherwise from the chat."""

import re
from collections.abc import Sequence

from codeagent_eval.core.model.session import Step, ToolKind
from codeagent_eval.sources import values
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.cline import task_calls, task_results
from codeagent_eval.sources.cline.records import Message, parsed
from codeagent_eval.sources.cline.task_calls import SPEAKING_TOOLS, ToolUse
from codeagent_eval.sources.cline.task_chat import ChatItem

_ADDED_BY_CLINE = re.compile(r"\[Response interrupted by [^\]]{1,300}\]|\AFailure: I did not provide a response\.")
_FILE_TOOLS = {
    "readFile": "read_file",
    "editedExistingFile": "replace_in_file",
    "newFileCreated": "write_to_file",
    "listFilesTopLevel": "list_files",
    "listFilesRecursive": "list_files",
    "listCodeDefinitionNames": "list_code_definition_names",
    "searchFiles": "search_files",
    "webFetch": "web_fetch",
    "webSearch": "web_search",
}


def from_history(message: Message) -> tuple[str, str, list[ToolUse]]:
    """Returns the reply's text, its thinking and its calls."""
    text, uses = task_calls.split_reply(message)
    text = _ADDED_BY_CLINE.sub("", text)
    before, opening, rest = text.partition("<thinking>")
    thinking, closing, after = rest.rpartition("</thinking>")
    if opening and closing:
        return f"{before}{after}".strip(), f"{message.thinking}\n{thinking}".strip(), uses
    return text.strip(), message.thinking, uses


def from_chat(items: Sequence[ChatItem]) -> tuple[str, str, list[ToolUse]]:
    """Returns the same as `from_history`. The chat has no results, and only some arguments."""
    text = "\n".join(item.text for item in items if item.kind == "text" and item.text)
    thinking = "\n".join(item.text for item in items if item.kind == "reasoning" and item.text)
    return text, thinking, [use for item in items if item.text and (use := _shown_use(item, item.text))]


def _shown_use(item: ChatItem, text: str) -> ToolUse | None:
    fields = values.mapping(parsed(text))
    if item.kind == "completion_result":
        return ToolUse("attempt_completion", {"result": text.removesuffix("HAS_CHANGES")})
    if item.kind in SPEAKING_TOOLS:
        return ToolUse(item.kind, fields or {"response": text})
    if item.partial:
        return None
    if item.kind == "followup":
        return ToolUse("ask_followup_question", fields or {"question": text})
    if item.kind == "command":
        return ToolUse("execute_command", {"command": text.removesuffix("REQ_APP")})
    if item.kind == "tool" and (name := _FILE_TOOLS.get(values.text(fields.get("tool")))):
        change = {"replace_in_file": "diff", "write_to_file": "content"}.get(name)
        return ToolUse(name, {"path": fields.get("path")} | ({change: fields.get("content")} if change else {}))
    return None


def add_calls(
    builder: SessionBuilder, reply: Step, uses: Sequence[ToolUse], answer: Message | None, items: Sequence[ChatItem]
) -> None:
    """Adds the calls, with their results from `answer`. Raises `ValueError` if arguments are nested too deeply."""
    results = task_results.Results(answer or Message("user"))
    shown_tools = [values.mapping(parsed(item.text)).get("tool") for item in items if item.kind == "tool"]
    existed = False if "newFileCreated" in shown_tools else True if "editedExistingFile" in shown_tools else None
    for number, use in enumerate(uses, 1):
        if use.name in SPEAKING_TOOLS:
            reply.text = f"{reply.text}\n\n{values.text(use.arguments.get(SPEAKING_TOOLS[use.name]))}".strip()
            continue
        call_id = use.id or f"{reply.id}/{number}"
        arguments = {name: value for name, value in use.arguments.items() if name != "task_progress"}
        call = builder.add_call(reply, call_id, use.name, arguments, reply.timestamp, task_calls.KINDS.get(use.name))
        if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
            task_calls.describe_edit(call)
        if answer and (output := results.take(use)) is not None:
            builder.end_call(call_id, *task_results.outcome(call.kind, output), values.moment(answer.ts))
            if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
                task_results.note_saved_file(call, existed=existed)
