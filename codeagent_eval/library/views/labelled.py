"""Reads a folder of sessions whose outcomes are known, and the CSV file that gives those."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from codeagent_eval.analysis.accuracy import Truth
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.text.cleaning import file_name, one_line
from codeagent_eval.core.text.csv_files import read_table
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import at_line, fault, read_text
from codeagent_eval.core.text.labels import Spellings, label_key
from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.reader import SourceEntry
from codeagent_eval.sources.scan import named_locations, scan

LARGEST_FILE_MB = 20
NAME_COLUMNS = ("file", "session")
_OUTCOME_COLUMN = "resolved"
_WORKED = dict.fromkeys(("1", "1.0", "true", "yes", "worked"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "failed"), False
)


class SessionName(Struct, frozen=True):
    """Names a session on a line of a CSV file."""

    name: str
    """This names a file, or is the id of a session."""
    line: int


class Label(SessionName, frozen=True):
    truth: Truth


_Named = TypeVar("_Named", bound=SessionName)


class Labelled(Struct, frozen=True):
    name: str
    session: Session
    truth: Truth


def read_labels(path: Path) -> list[Label]:
    """Reads the labels. Raises `InputError`, with the line, for anything that cannot be read for certain."""
    labels: dict[str, Label] = {}
    sources = Spellings()
    tasks = Spellings()
    for line, row in _rows(path):
        name = next((row[column] for column in NAME_COLUMNS if row.get(column)), "")
        outcome = row.get(_OUTCOME_COLUMN, "")
        if not name:
            raise _fault(path, line, tr("the row names no file or session. Fill it in, or remove the row."))
        if label_key(outcome) not in _WORKED:
            raise _fault(path, line, tr("resolved is “{value}”. Write 1 or 0.", value=one_line(outcome, 40)))
        truth = Truth(
            _WORKED[label_key(outcome)], sources.usual(row.get("source", "")), tasks.usual(row.get("task") or name)
        )
        first = labels.setdefault(name_key(name), Label(name, line, truth))
        if first.truth != truth:
            raise _fault(path, line, tr("line {n} labels {name} differently. Remove one.", n=first.line, name=name))
    if not labels:
        raise InputError(tr("{path} holds no labels. Add a row for each session.", path=path))
    return list(labels.values())


def labelled_sessions(folder: Path, labels: Sequence[Label], skipped: dict[str, str]) -> Iterator[Labelled]:
    """Yields the labelled sessions, a file at a time. A label that finds none goes into `skipped`, with the reason."""
    for label, session in named_sessions(folder, labels, skipped):
        yield Labelled(label.name, session, label.truth)


def named_sessions(folder: Path, labels: Sequence[_Named], skipped: dict[str, str]) -> Iterator[tuple[_Named, Session]]:
    """Yields each label with the session that it names. One that names none goes into `skipped`, with the reason."""
    found = scan(named_locations(str(folder)), {})
    if not found.entries:
        nothing = tr("{path} holds no session. Name the folder that holds the logs.", path=folder)
        raise InputError(found.problems.get(str(folder), nothing))
    by_file, by_id = _by_file(labels, found.entries, skipped)
    entries = [entry for entry in found.entries if by_id or entry.path in by_file]
    for path, group in groupby(entries, lambda entry: entry.path):
        problems: dict[str, str] = {}
        readings = list(read_entries(list(group), problems, detail=True))
        sessions = [reading.session for reading in readings if reading.session]
        if label := by_file.get(path):
            main = [session for session in sessions if not session.parent_id] or sessions
            if len(main) == 1:
                yield label, main[0]
            elif main:
                skipped[label.name] = tr("It holds {n} sessions. Label them by their ids.", n=len(main))
            else:
                reasons = [*problems.values(), *(str(reading.problem) for reading in readings if reading.problem)]
                skipped[label.name] = reasons[0] if reasons else tr("It holds no session.")
        for session in sessions:
            if label := by_id.pop(name_key(session.id), None) or by_id.pop(name_key(session.native_id), None):
                yield label, session
    damaged = {file_name(name_key(path)): problem for path, problem in found.problems.items()}
    for name, label in by_id.items():
        skipped[label.name] = damaged.get(file_name(name)) or tr("No file or session in the folder has this name.")


def _by_file(
    labels: Sequence[_Named], entries: Sequence[SourceEntry], skipped: dict[str, str]
) -> tuple[dict[str, _Named], dict[str, _Named]]:
    """Returns the labels that name a file, by its path, and the others by their name."""
    paths: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        paths[file_name(name_key(entry.path))].add(entry.path)
    by_file: dict[str, _Named] = {}
    by_id: dict[str, _Named] = {}
    for label in labels:
        name = name_key(label.name)
        matches = [path for path in paths.get(file_name(name), ()) if f"/{name_key(path)}".endswith(f"/{name}")]
        if not matches:
            by_id[name] = label
        elif len(matches) > 1:
            skipped[label.name] = tr("{n} files have this name. Give more of its path.", n=len(matches))
        elif matches[0] in by_file:
            skipped[label.name] = tr("Line {n} labels the same file.", n=by_file[matches[0]].line)
        else:
            by_file[matches[0]] = label
    return by_file, by_id


def name_key(name: str) -> str:
    return label_key(name.replace("\\", "/").removeprefix("./"))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    rows = read_table(path, read_text(path, LARGEST_FILE_MB, may_be_pipe=True), _is_header)
    if rows is None:
        raise InputError(
            tr("{path} has no header with the columns “file” (or “session”) and “resolved”. Add one.", path=path)
        )
    for line, header, cells in rows:
        yield line, {label_key(name): cell.strip() for name, cell in zip(header, cells, strict=False)}


def _is_header(cells: list[str]) -> bool:
    names = {label_key(cell) for cell in cells}
    return _OUTCOME_COLUMN in names and not names.isdisjoint(NAME_COLUMNS)


def _fault(path: Path, line: int, reason: str) -> InputError:
    return fault(at_line(path, line), reason)
