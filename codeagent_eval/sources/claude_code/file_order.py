"""Notices when the order in which a session's files grew could change what is read from them.

A whole reading takes the main file first, and then each sub-agent's file. A live session writes to all of them at once.
That makes no difference as long as the files have no id in common, which is nearly always so.
"""

from collections.abc import Iterator

from codeagent_eval.sources.claude_code.records import Message, Record, ToolUseResult
from codeagent_eval.sources.reader import StartOver

_ABOUT_THE_SESSION = frozenset(("cost-state", "worktree-state", "custom-title", "ai-title", "summary"))


class FileOrder:
    """Checks records as they are added. A file is named by its path, but the main file by "", which sorts first."""

    def __init__(self) -> None:
        self._last_users: dict[object, str] = {}
        """It maps each id in a sub-agent's file to the last file that has it."""
        self._last_file = ""
        self._last_dependent = ""

    def depends_on_earlier_files(self, file: str) -> None:
        """Notes that any further line in an earlier file could change how this one is read."""
        self._last_dependent = max(self._last_dependent, file)

    def check(self, file: str, record: Record, agent: str | None) -> None:
        """Raises `StartOver` if a later file has been read that should have seen this record first."""
        self._last_file = max(self._last_file, file)
        if not self._last_file:
            return
        # A response with no id is numbered among those of all files.
        is_numbered = record.type == "assistant" and not record.uuid
        if file < self._last_dependent or (is_numbered and file < self._last_file):
            raise StartOver
        if is_numbered or record.type in _ABOUT_THE_SESSION:
            self.depends_on_earlier_files(file)
        for name in filter(None, _ids(record, agent)):
            if file < self._last_users.get(name, ""):
                raise StartOver
            if file:
                self._last_users[name] = file


def _ids(record: Record, agent: str | None) -> Iterator[object]:
    yield from (record.uuid, record.parent_uuid, agent)
    if isinstance(record.message, Message):
        yield record.message.id
        for block in record.message.blocks:
            yield from (block.id, block.tool_use_id)
    if isinstance(result := record.tool_use_result, ToolUseResult) and result.agent_id:
        yield ("started", str(result.agent_id))
