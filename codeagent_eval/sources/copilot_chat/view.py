"""Reads what the chat view showed of a turn.

The model's own replies are logged only when a turn ends by itself. The view is all that there is of a turn that is
running or was stopped, and it alone has the exit codes, the user's refusals and the calls of sub-agents.
"""

from typing import Any

import msgspec
from msgspec import Struct, field

from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.copilot_chat.project import path_of
from codeagent_eval.sources.copilot_chat.records import Record, Turn
from codeagent_eval.sources.copilot_chat.tools import EDIT_MODE_TOOL, EDIT_TOOL_IDS

_DENIED, _SKIPPED = 0, 5
_OTHER_KINDS = (
    "clearToPreviousToolInvocation codeblockUri command confirmation disabledClaudeHooks elicitation elicitation2 "
    "elicitationSerialized extensions externalEdit hook info mcpServersStarting multiDiffData planReview "
    "prepareToolInvocation progressMessage progressTask progressTaskSerialized pullRequest questionCarousel "
    "systemNotification treeData undoStop warning workspaceEdit"
)
_IGNORED_KINDS = frozenset(_OTHER_KINDS.split())


class CommandLine(Record):
    original: str = ""
    user_edited: str | None = None


class CommandState(Record):
    exit_code: int | None = None
    timestamp: Any = None
    duration: Any = None


class CommandOutput(Record):
    text: str = ""


class ToolData(Record):
    """Holds the fields that the view keeps for a terminal command, a sub-agent or an MCP tool."""

    command: Any = None
    command_line: CommandLine | None = None
    terminal_command_state: CommandState = field(default_factory=CommandState)
    terminal_command_output: CommandOutput = field(default_factory=CommandOutput)
    cwd: Any = None
    raw_input: Any = None
    prompt: str | None = None
    result: Any = None

    @property
    def asked_command(self) -> str | None:
        if self.command_line:
            return self.command_line.original
        return self.command if isinstance(self.command, str) else None


class ShownCall(Record):
    tool_id: str
    tool_call_id: str = ""
    invocation_message: Any = None
    is_confirmed: Any = None
    result_details: Any = None
    result_error: Any = None
    tool_specific_data: ToolData | None = None
    sub_agent_invocation_id: str | None = None
    from_sub_agent: bool | None = None
    edited_paths: list[str] = field(default_factory=list)
    """It is not in the log. These are the files whose edits were shown after this call."""

    @property
    def data(self) -> ToolData:
        return self.tool_specific_data or ToolData()

    @property
    def is_of_subagent(self) -> bool:
        return bool(self.sub_agent_invocation_id or self.from_sub_agent)

    @property
    def is_refused(self) -> bool:
        return self.is_confirmed is False or values.mapping(self.is_confirmed).get("type") in (_DENIED, _SKIPPED)

    @property
    def has_error(self) -> bool:
        return bool(self.result_error or values.mapping(self.result_details).get("isError"))

    @property
    def named_paths(self) -> list[str]:
        uris = values.mapping(values.mapping(self.invocation_message).get("uris"))
        return self.edited_paths or [path for uri in uris.values() if (path := path_of(uri))]


class ShownReply(Struct):
    """Holds a stretch of text, and the calls that followed it."""

    texts: list[str] = []
    thinking: list[str] = []
    calls: list[ShownCall] = []


class View:
    """Groups the parts of a turn into replies."""

    def __init__(self, turn: Turn, damage: jsonl.Damage) -> None:
        self.replies: list[ShownReply] = []
        self.subagent_calls: list[tuple[str, ShownCall]] = []
        """Each call comes with the id of the call that started its sub-agent."""
        self.routed_model: str | None = None
        self._editing: ShownCall | None = None
        self._delegating = ""
        for part in [{"value": turn.response}] if isinstance(turn.response, str) else turn.response or ():
            self._add(values.mapping(part), damage)

    @property
    def calls(self) -> list[ShownCall]:
        return [call for reply in self.replies for call in reply.calls]

    def _add(self, part: dict[str, Any], damage: jsonl.Damage) -> None:
        match kind := values.text(part.get("kind")):
            case "" | "markdownContent" | "markdownVuln":
                self._add_text(values.mapping(part.get("content") or part).get("value"))
            case "inlineReference":
                self._add_text(_referred_name(part))
            case "thinking":
                if thought := joined(part.get("value")):
                    self._open_reply().thinking.append(thought)
            case "toolInvocationSerialized":
                try:
                    self._add_call(msgspec.convert(part, ShownCall))
                except msgspec.ValidationError:
                    damage.unknown(kind)
            case "textEditGroup" | "notebookEditGroup":
                self._add_edit(path_of(part.get("uri")))
            case "autoModeResolution":
                self.routed_model = values.text(part.get("resolvedModel")) or None
            case _ if kind not in _IGNORED_KINDS:
                damage.unknown(kind)

    def _add_text(self, text: object) -> None:
        # The view puts an empty code fence around each edit.
        if isinstance(text, str) and text.strip("`\n"):
            self._open_reply().texts.append(text)

    def _open_reply(self) -> ShownReply:
        if not self.replies or self.replies[-1].calls:
            self.replies.append(ShownReply())
        return self.replies[-1]

    def _add_call(self, call: ShownCall) -> None:
        if call.tool_id.endswith("_internal"):  # Another tool called it, and not the model.
            return
        if call.tool_id in EDIT_TOOL_IDS:
            self._editing = call
        if call.is_of_subagent:
            self.subagent_calls.append((call.sub_agent_invocation_id or self._delegating, call))
            return
        self._delegating = call.tool_call_id
        if not self.replies:
            self.replies.append(ShownReply())
        self.replies[-1].calls.append(call)

    def _add_edit(self, path: str) -> None:
        """Notes an edited file. In Edit mode there are no tools, so the edit itself stands for the call."""
        if not path:
            return
        if self._editing is None:
            self._add_call(ShownCall(tool_id=EDIT_MODE_TOOL, is_confirmed=True, edited_paths=[path]))
        elif path not in self._editing.edited_paths[-1:]:
            self._editing.edited_paths.append(path)


def joined(text: object) -> str:
    """Returns text that may be logged in pieces."""
    return "".join(map(values.text, text)) if isinstance(text, list) else values.text(text)


def _referred_name(part: dict[str, Any]) -> str:
    """Returns the name of the file or symbol that the view shows as a link."""
    target = values.mapping(part.get("inlineReference"))
    name = part.get("name") or target.get("name") or path_of(target.get("uri") or target).replace("\\", "/")
    return f"`{values.text(name).rpartition('/')[2]}`"
