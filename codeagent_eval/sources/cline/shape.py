"""Tells from the start of a file whether it holds a session or a task of Cline's."""

import codecs
import re
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.cline.layout import CHAT_FILE, EXTENSION, MESSAGES_SUFFIX
from codeagent_eval.sources.log_files import open_log

_START_BYTES = 2**14
_ROLE_OF_AGENT = re.compile(rb'\{[^{\[]*?"agent"\s*:\s*"(?:lead|subagent|teammate)"')
# Sessions from before the contract have no `agent`.
_HEADER = re.compile(rb'\{\s*"version"\s*:\s*\d+\s*,\s*"updated_at"\s*:\s*"[^"]*"\s*,\s*"messages"\s*:')
_CHAT = re.compile(rb'\[\s*\{\s*"ts"\s*:\s*\d+\s*,\s*"type"\s*:\s*"say"\s*,\s*"say"\s*:\s*"(\w+)"')
_CLINE_ONLY_KEY = re.compile(rb'(?<!\\)"conversationHistoryIndex"\s*:')


def is_session(path: Path) -> bool:
    """Tells whether it is a messages file. One that is damaged is claimed by its place, so that reading names it."""
    start = _start(path)
    if _ROLE_OF_AGENT.match(start) and b'"messages"' in start:
        return True
    if not path.name.endswith(MESSAGES_SUFFIX):
        return False
    return _HEADER.match(start) is not None or (bool(start) and _is_in_clines_folder(path))


def is_task(path: Path) -> bool:
    """Tells whether it is a task's chat. Roo Code and other forks write files of the same names and a similar shape.

    The folder of an extension settles whose it is. Elsewhere, the chat must hold something that only Cline writes.
    """
    if path.name == CHAT_FILE and _is_in_clines_folder(path):
        return bool(_start(path))
    if path.parts[-5:-4] == ("globalStorage",) and path.parts[-4] != EXTENSION:
        return False
    start = _start(path)
    chat = _CHAT.match(start)
    return chat is not None and (chat[1] == b"task" or _CLINE_ONLY_KEY.search(start) is not None)


def is_list(path: Path) -> bool:
    """Tells the chat of a task, which is a list, from the messages file of a session."""
    return path.name == CHAT_FILE or _start(path).startswith(b"[")


def _is_in_clines_folder(path: Path) -> bool:
    return path.parts[-4:-3] == (EXTENSION,) or path.parts[-5:-3] == (".cline", "data")


def _start(path: Path) -> bytes:
    try:
        with open_log(path) as file:
            return file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
    except InputError:
        return b""
