"""Reads the sessions of many entries, so that one that is damaged costs only itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

from codeagent_eval.core.base.errors import InputError, LockedError
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase, words_of
from codeagent_eval.sources import wsl
from codeagent_eval.sources.log_files import OverLimitError
from codeagent_eval.sources.reader import Reading, SourceEntry
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.walking import describe_os_error


class _HasEntryKey(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def key(self) -> str: ...


def entry_key(entry: _HasEntryKey) -> str:
    """Names an entry, or its row in the index, by its file and its place in that file."""
    return f"{entry.path} ({entry.key})" if entry.key else entry.path


def read_entries(
    entries: Sequence[SourceEntry], problems: dict[str, str], *, detail: bool = False
) -> Iterator[Reading]:
    """Yields what could be read, and notes the rest in `problems`. A damaged session never stops the others."""
    by_file: dict[tuple[str, str], list[SourceEntry]] = defaultdict(list)
    is_stopped = wsl.stopped_check()
    for entry in entries:
        if not is_stopped(entry.path):
            by_file[entry.agent, entry.path].append(entry)
    for (agent, path), group in by_file.items():
        try:
            yield from list(READERS[agent].read(group, detail=detail))
        except OSError as error:
            problems[path] = describe_os_error(path, error)
        except OverLimitError as error:  # a reading is stored, so the next scan does not pay for this again
            yield from (Reading(entry=entry, problem=words_of(error)) for entry in group)
        except LockedError as error:
            problems[path] = str(error)
        except Exception as error:
            if len(group) > 1:  # read them one by one, to find the damaged one
                for entry in group:
                    yield from read_entries([entry], problems, detail=detail)
            elif isinstance(error, InputError):
                problems[entry_key(group[0])] = str(error)
            else:
                problems[entry_key(group[0])] = str(unexpected_problem(group[0], error))


def count_entries(entries: Sequence[SourceEntry], problems: dict[str, str]) -> Iterator[Reading]:
    """Works like `read_entries`, but the sessions may have no steps."""
    uncounted = []
    for entry in entries:
        if reading := READERS[entry.agent].count(entry):
            yield reading
        else:
            uncounted.append(entry)
    yield from read_entries(uncounted, problems)


def unexpected_problem(entry: SourceEntry, error: Exception) -> Phrase:
    if isinstance(error, MemoryError):
        return phrase(
            mark("There is not enough memory to read {place}. Free some, or split it."), place=entry_key(entry)
        )
    return phrase(mark("Cannot read {place}: {error}. Please report this."), place=entry_key(entry), error=repr(error))
