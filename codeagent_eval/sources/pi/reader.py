"""Finds Pi's sessions."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import SHARED_FILE, InstructionFiles
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry


class PiReader(Reader):
    agent = "pi"
    name = "Pi"
    places_in_a_home = (".pi/agent/sessions",)
    resume_command = "pi --session"
    headless_command = "pi -p"
    instruction_files = InstructionFiles(names=("AGENTS.override.md", SHARED_FILE, "CLAUDE.md"))
    traits = AgentTraits(records_cache=True, may_number_lines=False)

    def locations(self) -> list[Path]:
        own_folder = os.environ.get("PI_CODING_AGENT_DIR")
        places = [Path(os.path.expanduser(own_folder), "sessions")] if own_folder else super().locations()
        if session_folder := os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
            places.append(Path(os.path.expanduser(session_folder)))
        return places

    def recognises(self, path: Path, *, named: bool) -> bool:
        from codeagent_eval.sources.pi.records import is_session

        return is_session(path)

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.pi.assembly import read_entry

        return (read_entry(entry, detail=detail) for entry in entries)
