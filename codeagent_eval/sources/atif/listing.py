"""Groups trajectory files into runs, and makes an entry for each run."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from codeagent_eval.sources.atif.files import AGENT, in_run_order, main_name
from codeagent_eval.sources.reader import GROUP_STAMP, SourceEntry, file_entry


def run_entries(files: Sequence[Path]) -> list[SourceEntry]:
    """Returns an entry for each run that any of the files belongs to."""
    names_by_folder: dict[Path, set[str]] = defaultdict(set)
    for path in files:
        names_by_folder[path.parent].add(path.name)
    entries = []
    for folder, names in names_by_folder.items():
        for run in _runs(folder, names):
            paths = [str(path) for path in run if os.path.exists(path)]
            if paths and (entry := file_entry(AGENT, paths[0], paths[1:], GROUP_STAMP)):
                entries.append(entry)
    return entries


def _runs(folder: Path, listed: set[str]) -> Iterator[list[Path]]:
    """Yields the files of each run. A user who names one file of a run still means all of it."""
    names = set(listed)
    with suppress(OSError):
        names.update(os.listdir(folder))
    runs: dict[str, list[str]] = {main_name(name): [] for name in sorted(listed)}
    for name in names:
        if (run := runs.get(main_name(name))) is not None:
            run.append(name)
    return ([folder / name for name in in_run_order(run)] for run in runs.values())
