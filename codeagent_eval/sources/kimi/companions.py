"""Reads the files that go with a session's main log. One that is unreadable costs only a warning."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, words_of
from codeagent_eval.sources import jsonl
from codeagent_eval.sources.building import SessionBuilder
from codeagent_eval.sources.kimi import layout
from codeagent_eval.sources.kimi.records import STATE, State
from codeagent_eval.sources.reader import SourceEntry

T = TypeVar("T")


def read_state(entry: SourceEntry, warnings: list[Words]) -> State:
    states = read_each(entry, layout.STATE_NAME, lambda path: jsonl.read_document(path, STATE), warnings)
    return next((state for _, state in states), State())


def read_each(
    entry: SourceEntry, name: str, read: Callable[[Path], T], warnings: list[Words]
) -> Iterator[tuple[Path, T]]:
    """Yields what `read` makes of each of the entry's companions that has this file name."""
    for path in map(Path, entry.companions):
        if path.name == name:
            try:
                yield path, read(path)
            except InputError as error:
                warnings.append(words_of(error))
            except OSError as error:
                message = mark("Cannot read {path}: {reason}. Check the path and its permissions.")
                warnings.append(phrase(message, path=path, reason=error.strerror))


def mark_usage(subagent: SessionBuilder, log: Path) -> None:
    """Notes which file a sub-agent's usage came from, so that it still counts once that file is removed."""
    for record in subagent.usage.values():
        record.companion = str(log)
