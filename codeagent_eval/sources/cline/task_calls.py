"""Reads the tool calls of a task. Most models wrote them as XML within their text, and some as native calls."""

import re
from typing import Any, NamedTuple

from codeagent_eval.core.model.session import Replacement, ToolCall, ToolKind
from codeagent_eval.sources import values
from codeagent_eval.sources.cline.records import Message, parsed

KINDS = {
    "execute_command": ToolKind.SHELL,
    "write_to_file": ToolKind.WRITE,
    "new_rule": ToolKind.WRITE,
    "replace_in_file": ToolKind.EDIT,
    "search_files": ToolKind.SEARCH,
    "list_files": ToolKind.SEARCH,
    "list_code_definition_names": ToolKind.SEARCH,
    "browser_action": ToolKind.WEB,
    "use_subagents": ToolKind.DELEGATE,
}
SPEAKING_TOOLS = {
    "attempt_completion": "result",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
"""The agent speaks to the user through these tools. Each is listed with the argument that holds its words."""
SUMMARISING_TOOLS = ("summarize_task", "condense")
_OTHER_TOOLS = (
    "read_file apply_patch web_fetch web_search ask_followup_question use_mcp_tool access_mcp_resource new_task "
    "load_mcp_documentation focus_chain report_bug generate_explanation use_skill"
)
_TOOL_TAG = re.compile(f"<({'|'.join([*KINDS, *SPEAKING_TOOLS, *SUMMARISING_TOOLS, *_OTHER_TOOLS.split()])})>")
_ARGUMENT_TAG = re.compile(r"<(\w{1,40})>")
_SEARCH = re.compile(r"(?:-{3,}|<{3,}) SEARCH>?")
_DIVIDER = re.compile(r"={3,}")
_REPLACE = re.compile(r"(?:\+{3,}|>{3,}) REPLACE>?")


class ToolUse(NamedTuple):
    name: str
    arguments: dict[str, Any]
    id: str = ""
    """Only a native call has one."""


def split_reply(message: Message) -> tuple[str, list[ToolUse]]:
    """Returns a reply's text without its calls, and those calls."""
    native = [
        ToolUse(block.name, values.mapping(parsed(block.input)), block.id)
        for block in message.blocks
        if block.type == "tool_use"
    ]
    text = message.text
    if native:
        return text, native
    prose = []
    uses = []
    position = 0
    while tag := _TOOL_TAG.search(text, position):
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end < 0:
            break  # The reply was cut short, or only mentions the tool.
        prose.append(text[position : tag.start()])
        uses.append(ToolUse(tag[1], _arguments(text[tag.end() : end])))
        position = end + len(closing)
    return "".join([*prose, text[position:]]), uses


def _arguments(body: str) -> dict[str, Any]:
    arguments = {}
    position = 0
    while tag := _ARGUMENT_TAG.search(body, position):
        closing = f"</{tag[1]}>"
        # A file may itself hold the tag that closes its content.
        end = body.rfind(closing, tag.end()) if tag[1] == "content" else body.find(closing, tag.end())
        end = len(body) if end < 0 else end
        arguments[tag[1]] = body[tag.end() : end].strip()
        position = end + len(closing)
    return arguments


def describe_edit(call: ToolCall) -> None:
    """Fills in the path and the replacements of an edit, where Cline's names for them are its own."""
    if not call.paths and isinstance(path := call.arguments.get("absolutePath"), str):
        call.paths = (path,)
    if call.name == "replace_in_file":
        call.replacements = _replacements(values.text(call.arguments.get("diff")))


def _replacements(diff: str) -> tuple[Replacement, ...]:
    """Parses blocks of the form SEARCH, old lines, a divider, new lines, REPLACE."""
    blocks: list[tuple[list[str], list[str]]] = []
    side: list[str] | None = None
    for line in diff.replace("\r\n", "\n").split("\n"):
        if _SEARCH.fullmatch(line):
            blocks.append(([], []))
            side = blocks[-1][0]
        elif side is None:
            continue
        elif side is blocks[-1][0] and _DIVIDER.fullmatch(line):
            side = blocks[-1][1]
        elif _REPLACE.fullmatch(line):
            side = None
        else:
            side.append(line)
    # Lines that are replaced by nothing go with their line break.
    return tuple(Replacement("\n".join(old if new else [*old, ""]), "\n".join(new)) for old, new in blocks)
