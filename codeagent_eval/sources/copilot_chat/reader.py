"""Finds VS Code's chats, without entering the folders that other extensions keep beside them."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import InstructionFiles
from codeagent_eval.sources import editors
from codeagent_eval.sources.atif.files import may_open
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry

_EDITORS = (editors.VS_CODE, editors.INSIDERS, editors.VSCODIUM)
_GLOBAL_CHATS = ("emptyWindowChatSessions", "transferredChatSessions")
_PLACES = (editors.WORKSPACE_STORAGE, *(f"globalStorage/{name}" for name in _GLOBAL_CHATS))


class CopilotChatReader(Reader):
    agent = "copilot-chat"
    name = "GitHub Copilot Chat"
    places_in_a_home = tuple(
        f"{user}/{place}" for user in editors.user_folders_in_a_home(_EDITORS) for place in _PLACES
    )
    instruction_files = InstructionFiles(
        names=("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md"), loads_all=True
    )
    traits = AgentTraits(shell_keeps_folder=True, may_number_lines=False)

    def locations(self) -> list[Path]:
        return [user / place for user in editors.user_folders(_EDITORS) for place in _PLACES]

    def skipped_folders(self, folder: str, names: Collection[str]) -> Collection[str]:
        return [name for name in names if name != editors.WORKSPACE_CHATS] if _is_workspace(folder) else ()

    def is_own_folder(self, folder: str) -> bool:
        return editors.is_in_workspace_storage(folder) or os.path.basename(folder) in _GLOBAL_CHATS

    def is_candidate(self, path: str) -> bool:
        if not (may_open(path) or (path.lower().endswith(".jsonl") and not may_hold_credentials(path))):
            return False
        folder = os.path.dirname(path)
        return os.path.basename(folder) != editors.WORKSPACE_STORAGE and not _is_workspace(folder)

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.copilot_chat import shape

        return shape.is_chat(path, is_in_chat_folder=path.parent.name in (editors.WORKSPACE_CHATS, *_GLOBAL_CHATS))

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        # A chat that is continued in a newer VS Code gets a `.jsonl` file, which holds all of the `.json` one.
        paths = set(map(str, files))
        return super().entries([file for file in files if f"{file}l" not in paths], problems)

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.copilot_chat.assembly import read_entry

        return map(read_entry, entries)


def _is_workspace(folder: str) -> bool:
    """Tells whether VS Code and its extensions keep their data for one project in this folder."""
    return (
        editors.is_in_workspace_storage(folder)
        and os.path.basename(os.path.dirname(folder)) == editors.WORKSPACE_STORAGE
    )
