"""Tells from the start of a file whether it is a chat, and whether it is a snapshot or a log of changes."""

import codecs
import re
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.log_files import open_log

_START_BYTES = 2**14
_FIRST_CHANGE = re.compile(rb'\{\s*"kind"\s*:\s*0\s*,\s*"v"\s*:\s*\{')
_FIRST_KEY = re.compile(
    rb'\{\s*"(?:version|(?:requester|responder)Username|sessionId|creationDate|initialLocation|requests)"\s*:'
)
_REQUESTS = re.compile(rb'"requests"\s*:\s*\[')
_SIGN_OF_A_SNAPSHOT = re.compile(rb'"responderUsername"\s*:|"requests"\s*:\s*\[\s*\{\s*"requestId"')


def is_chat(path: Path, *, is_in_chat_folder: bool) -> bool:
    """Tells whether the file is a chat. In VS Code's own folders a damaged one is too, so that reading names it."""
    try:
        start = _start(path)
    except InputError:
        return False
    if is_in_chat_folder:
        return bool(start)
    if _FIRST_CHANGE.match(start):
        return _REQUESTS.search(start) is not None
    return bool(_FIRST_KEY.match(start) and _SIGN_OF_A_SNAPSHOT.search(start))


def is_log_of_changes(path: Path) -> bool:
    """Tells the two forms apart. A rename can change the suffix, so that decides only if the start is damaged."""
    start = _start(path)
    return bool(_FIRST_CHANGE.match(start)) or (path.suffix.lower() == ".jsonl" and not _FIRST_KEY.match(start))


def _start(path: Path) -> bytes:
    with open_log(path) as file:
        return file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
