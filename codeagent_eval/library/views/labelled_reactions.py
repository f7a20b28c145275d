"""Reads a CSV file of labelled prompts, and finds the request that each row is about."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.csv_files import read_table
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import at_line, fault, read_text
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.library.views.labelled import LARGEST_FILE_MB, NAME_COLUMNS, SessionName, name_key

_TIME_COLUMN = "timestamp"
_LABEL_COLUMNS = ("label", "first", "second")
_MACHINE = "machine"
_LABELS = (*Reaction, _MACHINE)
_LONGEST_TIMESTAMP = 18


class LabelledPrompts(SessionName, frozen=True):
    """Holds the labels of one session's prompts."""

    reactions: dict[int, Reaction]
    """The keys are the prompts' times."""


class ReactionLabels(Struct):
    sessions: list[LabelledPrompts] = []
    disputed: int = 0
    """This counts the rows that were left out because their labels differ."""
    machine: int = 0
    """This counts the rows that were left out because no person wrote the message."""


def read_reaction_labels(path: Path) -> ReactionLabels:
    """Reads the labels. Raises `InputError`, with the line, for anything that cannot be read for certain."""
    labels = ReactionLabels()
    sessions: dict[str, LabelledPrompts] = {}
    for line, row in _rows(path):
        name, timestamp, given = _parsed(row, at_line(path, line))
        if len(given) > 1:
            labels.disputed += 1
        elif _MACHINE in given:
            labels.machine += 1
        else:
            reaction = Reaction(given.pop())
            session = sessions.setdefault(name_key(name), LabelledPrompts(name, line, {}))
            if session.reactions.setdefault(timestamp, reaction) is not reaction:
                raise fault(at_line(path, line), tr("an earlier row labels this prompt differently. Remove one."))
    if not sessions:
        raise InputError(tr("{path} holds no agreed label of a person's prompt. Add a row for each.", path=path))
    labels.sessions = list(sessions.values())
    return labels


def positions_by_time(requests: Sequence[UserRequest]) -> dict[int, int]:
    """Returns the position of the request that each time begins. Harness text counts with the prompt just after it."""
    positions: dict[int, int] = {}
    waiting: list[int] = []
    for position, request in enumerate(requests):
        for step in request.steps:
            if step.kind is StepKind.REPLY:
                waiting.clear()
            elif step.timestamp is not None:
                waiting.append(step.timestamp)
            if step.kind in (StepKind.PROMPT, StepKind.COMMAND):
                positions.update(dict.fromkeys(waiting, position))
                waiting.clear()
    return positions


def _parsed(row: dict[str, str], place: str) -> tuple[str, int, set[str]]:
    """Returns a row's session, its time, and the distinct labels that it gives."""
    name = next((row[column] for column in NAME_COLUMNS if row.get(column)), "")
    if not name:
        raise fault(place, tr("the row names no file or session. Fill it in, or remove the row."))
    timestamp = row.get(_TIME_COLUMN, "")
    if not timestamp.isdecimal() or len(timestamp) > _LONGEST_TIMESTAMP:
        raise fault(place, tr("timestamp is “{value}”. Write Unix milliseconds.", value=one_line(timestamp, 40)))
    given = [row[column] for column in _LABEL_COLUMNS if row.get(column)] or [""]
    for label in given:
        if label_key(label) not in _LABELS:
            reason = tr("the label is “{value}”. Write defect, redirect, none or machine.", value=one_line(label, 40))
            raise fault(place, reason)
    return name, int(timestamp), set(map(label_key, given))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    rows = read_table(path, read_text(path, LARGEST_FILE_MB, may_be_pipe=True), _is_header)
    if rows is None:
        raise InputError(
            tr("{path} has no header with the columns “file”, “timestamp” and “label”. Add one.", path=path)
        )
    for line, header, cells in rows:
        yield line, {label_key(name): cell.strip() for name, cell in zip(header, cells, strict=False)}


def _is_header(cells: list[str]) -> bool:
    names = {label_key(cell) for cell in cells}
    return _TIME_COLUMN in names and not names.isdisjoint(NAME_COLUMNS) and not names.isdisjoint(_LABEL_COLUMNS)
