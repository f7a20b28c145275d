"""Tells whether a file that no reader recognises looks like a log, so that the user should hear of it."""

import os
import re
import zlib
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources.log_files import open_log
from codeagent_eval.sources.sqlite import DATABASE_SUFFIXES, has_sqlite_header, snapshot

LOG_SUFFIXES = (".jsonl", ".jsonl.zst")
"""A file with one of these endings is taken for a log, whatever it holds."""
DATA_SUFFIXES = (".json", ".ndjson", ".jsonl.gz", *DATABASE_SUFFIXES)
"""A file with one of these endings is taken for a log only if it holds a conversation."""
_SAMPLED_BYTES = 2**16
_SPEAKER = rb'(?i)"(?:role|type|kind|speaker|sender|author|from|source|who)"\s*:\s*"(?:%s)(?:[._-]?(?:message|turn))?"'
_PERSON = _SPEAKER % rb"user|human"
_MODEL = _SPEAKER % rb"assistant|model|agent|ai|bot|gpt"
_WORDS = rb'"(?:content|text|parts|message|value|body)"\s*:'
_TURNS = rb'(?i)"(?:messages|conversations?|turns|transcript|chat_?(?:history|messages))"\s*:\s*\[\s*\{'
_EXCHANGE = rb'"(?:prompt|request|question|user)"\s*:.*?"(?:response|reply|answer|assistant)"\s*:'
_DESCRIBES_AN_API = rb'"(?:openapi|swagger|\$schema)"\s*:'
_TABLE = r"(?i)(?:\w*_)?(?:messages?|conversations?|chats?|turns)(?:_v\d+)?"


def looks_like_a_log(path: str) -> bool:
    name = path.lower()
    try:
        if name.endswith(LOG_SUFFIXES):
            return os.path.getsize(path) > 0  # An agent creates its log before it writes the first line.
        if name.endswith(DATABASE_SUFFIXES):
            return _has_table_of_messages(Path(path))
        return name.endswith(DATA_SUFFIXES) and _holds_a_conversation(Path(path))
    except (OSError, InputError, EOFError, zlib.error):
        return False


def _holds_a_conversation(path: Path) -> bool:
    import gzip

    with gzip.open(path) if path.suffix == ".gz" else open_log(path) as file:
        start = file.read(_SAMPLED_BYTES)
    if re.search(_DESCRIBES_AN_API, start[:1024]):
        return False
    is_person_named = re.search(_PERSON, start) and re.search(_WORDS, start)
    turns = re.search(_TURNS, start)
    if is_person_named:
        # A long first prompt can fill the whole sample.
        return bool(turns or re.search(_MODEL, start) or (start.count(b'"role"') == 1 and len(start) == _SAMPLED_BYTES))
    return bool(turns and re.search(_EXCHANGE, start[turns.end() : turns.end() + 2**12], re.DOTALL))


def _has_table_of_messages(path: Path) -> bool:
    if not has_sqlite_header(path):
        return False
    with snapshot(path) as database:
        tables = [name for (name,) in database.connection.execute("SELECT name FROM sqlite_master WHERE type='table'")]
        return any(re.fullmatch(_TABLE, name) or database.columns(name) >= {"role", "content"} for name in tables)
