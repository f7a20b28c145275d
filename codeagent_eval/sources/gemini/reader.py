"""Finds Gemini CLI's sessions among the other files that it keeps."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from codeagent_eval.core.model.instructions import InstructionFiles
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.gemini import shape
from codeagent_eval.sources.reader import AgentTraits, Reader, Reading, SourceEntry, file_entry

# A renamed session can be any `.json` file, so credentials have to be ruled out by name.
_CREDENTIALS = lazy_pattern(
    r"(oauth_creds|google_accounts|(mcp|a2a)-oauth-tokens.*|(gemini-|\.)?credentials|(mcp-)?auth)\.json"
)
_MAY_HOLD_SECRETS = lazy_pattern(
    r"^\.|(?<![a-z])(creds?|credentials?|oauth2?|secrets?|tokens?|(api)?keys?|accounts?|passwords?|adc)(?![a-z])"
    r"|(auth|settings|config)(\.local)?\.json$"
)
_NOT_A_SESSION = lazy_pattern(r"(logs|projects|checkpoint-.*)\.json")
_SIDE_FILE = lazy_pattern(r"/\.gemini/tmp/[^/]+/(?!chats/)[^/]+/|/tool[-_]outputs/")


class GeminiReader(Reader):
    agent = "gemini"
    name = "Gemini CLI"
    places_in_a_home = (".gemini/tmp", ".cache/.gemini/tmp")  # It uses the second under macOS's sandbox.
    resume_command = "gemini --resume"
    instruction_files = InstructionFiles(
        names=("GEMINI.md",),
        new_name="GEMINI.md",
        loads_all=True,
        follows_imports=True,
        names_setting=(".gemini/settings.json", "context", "fileName"),
    )
    traits = AgentTraits(records_cache=True, may_number_lines=False)

    def locations(self) -> list[Path]:
        home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
        return [home / place for place in self.places_in_a_home]

    def is_candidate(self, path: str) -> bool:
        name = path.rpartition(os.sep)[2].lower()
        if not name.endswith(".json"):
            return name.endswith(".jsonl")
        if shape.USUAL_NAME.fullmatch(name):
            return True
        if may_hold_credentials(path):
            return False
        return not (_NOT_A_SESSION.fullmatch(name) or _MAY_HOLD_SECRETS.search(name) or _is_side_file(path))

    def recognises(self, path: Path, *, named: bool) -> bool:
        if _CREDENTIALS.fullmatch(path.name.lower()):
            return False
        # A side file is claimed and then left out, or it would be reported as a log that nobody can read.
        return (not named and _is_side_file(str(path))) or shape.is_session(path)

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        paths = dict.fromkeys(map(str, files))
        found = []
        for path in paths:
            if f"{path}l" in paths:  # resuming a `.json` session copies it to a `.jsonl` file, which continues it
                continue
            try:
                if _is_side_file(path) and not shape.is_session(Path(path)):
                    continue
            except OSError:
                continue  # removed since it was listed
            if entry := file_entry(self.agent, path):
                found.append(entry)
        return found

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        from codeagent_eval.sources.gemini.assembly import read_entry

        return (read_entry(entry, detail=detail) for entry in entries)


def _is_side_file(path: str) -> bool:
    """Tells whether the file is a checkpoint, a debug log or saved tool output."""
    return _SIDE_FILE.search(path.replace(os.sep, "/")) is not None
