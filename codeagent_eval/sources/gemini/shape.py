"""Tells from the start of a file whether it is a Gemini CLI session, and in which of the two forms."""

import codecs
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.log_files import open_log

USUAL_NAME = lazy_pattern(r"session-\d{4}-\d\d-\d\d[Tt]\d\d-\d\d-[\w-]{1,8}\.jsonl?")
_START_BYTES = 2**14
# Qwen Code is a fork that kept the header and the file names.
_QWEN_MESSAGE = lazy_pattern(rb'"type"\s*:\s*"qwen"')
_TOP_LEVEL = lazy_pattern(rb'\{(?:[^"{}\[\]]++|"(?:[^"\\]++|\\.|(?!))*+"|(?!))*+')
_HEADER_KEY = lazy_pattern(rb'"(sessionId|projectHash|startTime|lastUpdated)"\s*:')


class _Header(msgspec.Struct, rename="camel"):
    session_id: str
    project_hash: str


_HEADER = msgspec.json.Decoder(_Header)
_ANY_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])


def is_session(path: Path) -> bool:
    try:
        start = _start(path)
        if not start or _QWEN_MESSAGE.search(start):
            return False
        top_level = found[0] if (found := _TOP_LEVEL.match(start)) else b""
        keys = set(_HEADER_KEY.findall(top_level))
        if keys >= {b"sessionId", b"projectHash"}:
            return True
        if path.parent.name == "chats" and USUAL_NAME.fullmatch(path.name):
            return b'"parentUuid"' not in start  # unless it is Claude Code's, it is damaged, and reading says so
        if keys and b'"messages"' in top_level:  # a tool that sorts keys puts the messages before the ids
            jsonl.read_document(path, _HEADER)
            return True
    except InputError:
        pass
    return False


def is_journal(path: Path) -> bool:
    """Tells whether the file is JSON Lines.

    A rename can change the suffix, so that decides only if the first line cannot.
    """
    line, newline, _ = _start(path).partition(b"\n")
    if line.strip() == b"{":
        return False
    try:
        jsonl.decode(line, _ANY_OBJECT)
    except ValueError:
        return path.suffix.lower() != ".json" and (bool(newline) or b'"messages"' not in line)
    return True


def _start(path: Path) -> bytes:
    with open_log(path) as file:
        return file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
