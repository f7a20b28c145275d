"""Reads what a Codex home keeps about its threads outside their rollouts: their names, and which were imported."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import session_id
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.sources import jsonl

_Loader = Callable[[Path], dict[str, str]]


class _Name(Struct, gc=False):
    id: str
    thread_name: str | None = None


class _Import(Struct, gc=False):
    imported_thread_id: str | None = None
    source_path: str | None = None


class _Imports(Struct):
    records: list[_Import] = []


class Indexes(NamedTuple):
    """Holds a home's indexes, both by thread id."""

    names: dict[str, str]
    originals: dict[str, str]
    """It holds the id of the Claude Code session that a thread was imported from."""


def of_home(home: str) -> Indexes:
    """Returns a home's indexes. One that is missing or damaged is empty."""
    return Indexes(
        _loaded(_names, Path(home, "session_index.jsonl")),
        _loaded(_originals, Path(home, "external_agent_session_imports.json")),
    )


def _loaded(load: _Loader, path: Path) -> dict[str, str]:
    with suppress(OSError):
        if path.is_file():
            stat = os.stat(path)
            return _cached(load, path, (stat.st_size, stat.st_mtime_ns))
    return {}


@lru_cache(maxsize=16)
def _cached(load: _Loader, path: Path, stamp: tuple[int, int]) -> dict[str, str]:
    """Loads an index again only when `stamp` changes, since every thread of a home needs it."""
    try:
        return load(path)
    except InputError:
        return {}


def _names(path: Path) -> dict[str, str]:
    """Returns the threads' names. Each rename appends a line, so the last one wins."""
    lines = jsonl.records(path, msgspec.json.Decoder(_Name), (), jsonl.Damage(path))
    return {line.id: line.thread_name or "" for _, line in lines}


def _originals(path: Path) -> dict[str, str]:
    return {
        record.imported_thread_id: session_id("claude-code", file_name(record.source_path).removesuffix(".jsonl"))
        for record in jsonl.read_document(path, msgspec.json.Decoder(_Imports)).records
        if record.imported_thread_id and record.source_path
    }
