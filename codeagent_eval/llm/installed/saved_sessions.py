"""Makes sure that a call leaves no session in the agent's logs, where the app would list it as the user's work."""

import os
import re
from pathlib import Path

from codeagent_eval.llm.agent_programs import Program
from codeagent_eval.llm.installed import failures

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def agent_folder(variable: str, default_name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default_name)


def refuse_if_saved(program: Program, folder: Path, pattern: str, session_id: str, flag: str) -> None:
    """Deletes this call's log and raises `ModelError`, if the program wrote one despite the `flag`.

    `pattern` is a glob within the folder, with `{id}` for the id that the program gave the call.
    """
    if not _UUID.fullmatch(session_id):
        return
    if logs := list(folder.glob(pattern.format(id=session_id))):
        for log in logs:
            log.unlink(missing_ok=True)
        raise failures.unsafe_version(program, flag)
