"""Lists the sessions in Copilot CLI's logs, and stamps each with the state of the files that describe it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.copilot import database
from codeagent_eval.sources.copilot.files import DATABASE_FILE, LOG_FILE, SESSIONS_FOLDER, WORKSPACE_FILE
from codeagent_eval.sources.log_files import MB, open_log
from codeagent_eval.sources.reader import SourceEntry, file_entry

_START = re.compile(rb'"type":\s*"session\.start"')
_SESSION_ID = re.compile(rb'"sessionId":\s*"([\w-]+)"')


def list_entries(agent: str, files: Sequence[Path]) -> list[SourceEntry]:
    """Returns the files' entries. One database serves all sessions, so a stamp counts only the session's own rows."""
    row_counts: dict[Path | None, dict[str, int]] = {None: {}}
    found = []
    for path in files:
        workspace = path.with_name(WORKSPACE_FILE)
        companions = [str(workspace)] if path.name == LOG_FILE and workspace.is_file() else []
        entry = file_entry(agent, str(path), companions)
        if entry is None:
            continue
        store = database.beside(path)
        if store not in row_counts:
            row_counts[store] = database.row_counts(store) if store else {}
        entry = structs.replace(entry, stamp=f"{entry.stamp}:{row_counts[store].get(id_from_path(path), 0)}")
        found.append(entry)
        if path.name != LOG_FILE and path.parent.name != SESSIONS_FOLDER:
            found += [structs.replace(entry, key=key) for key in _appended_sessions(path, entry.stamp)]
    return found


def logs_changed_by(path: Path) -> list[Path]:
    """Returns the logs that a changed file belongs to. For the database, those are the ones with its latest rows."""
    if path.name.removesuffix("-wal") == DATABASE_FILE:
        ids = database.latest_sessions(path.with_name(DATABASE_FILE))
        logs = [path.parent / SESSIONS_FOLDER / session_id / LOG_FILE for session_id in ids]
    elif path.name == WORKSPACE_FILE:
        logs = [path.with_name(LOG_FILE)]
    else:
        is_early_log = path.suffix == ".jsonl" and path.parent.name == SESSIONS_FOLDER
        return [path] if path.name == LOG_FILE or is_early_log else []
    return [log for log in logs if os.path.isfile(log)]


def id_from_path(path: Path) -> str:
    """Returns the id that a log's place gives it. Early versions kept a file for each session, and not a folder."""
    return path.parent.name if path.name == LOG_FILE else path.stem


@lru_cache(maxsize=4096)
def _appended_sessions(path: Path, stamp: str) -> list[str]:
    """Returns the ids of the sessions after the first, in a file that someone has joined from several logs."""
    ids: dict[str, None] = {}
    with suppress(OSError, InputError), open_log(path) as file:  # Reading the first session reports the error.
        while line := file.readline(MB):
            if _START.search(line) and (found := _SESSION_ID.search(line)):
                ids[found[1].decode()] = None
    return list(ids)[1:]
