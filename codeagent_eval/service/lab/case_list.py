"""Manages the cases that the window lists: those made in it, those opened from elsewhere, and the bundled ones."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import absolute, resource
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.export import reports
from codeagent_eval.lab.cases import quality
from codeagent_eval.lab.cases.case import Case, Document
from codeagent_eval.lab.cases.kind import StoredCase
from codeagent_eval.lab.cases.loading import case_paths, load_case
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import cases

_OPENED_FILE = ".opened.json"


class CaseOrigin(Enum):
    OWN = auto()
    OPENED = auto()
    BUNDLED = auto()


class ListedCase(Struct, frozen=True):
    """Describes one file in the list. If it cannot be loaded, `case` is `None` and `error` says why."""

    path: Path
    origin: CaseOrigin
    case: Case | None
    error: str = ""


class OpenedCase(Struct, frozen=True):
    """Holds a file that is being edited, and what it contained when it was opened."""

    path: Path
    document: Document


def opened(path: Path, case: Case) -> OpenedCase | None:
    """Returns the file to edit, or `None` for a bundled case, which is edited as a copy."""
    return None if absolute(path).is_relative_to(absolute(resource())) else OpenedCase(path, case.document)


def reopen(stored: StoredCase) -> tuple[Case, OpenedCase | None]:
    """Returns a run's case as its file now is or, if that cannot be loaded, as the run stored it."""
    path = Path(stored.file)
    try:
        case = load_case(path)
    except InputError:
        return stored.case(), None
    return case, opened(path, case)


def save(app: App, case: Case, start: OpenedCase | None, checked: Soundness | None) -> Path:
    """Saves a case, and returns its path. If another program has changed the file meanwhile, it saves a new one."""
    path = start.path if start and _is_unchanged(start) else _free_path(app, case.id)
    analysis = checked.analysis if checked else quality.analysis(case, quality.review(case))
    cases.save(case.document, path, analysis, private=True)
    return path


def list_cases(app: App) -> list[ListedCase]:
    places = {
        CaseOrigin.BUNDLED: _cases_in(resource("cases")),
        CaseOrigin.OWN: _cases_in(app.paths.cases),
        CaseOrigin.OPENED: _opened_paths(app),
    }
    origins = {path: origin for origin, paths in reversed(places.items()) for path in paths}
    return sorted((_listed(path, origin) for path, origin in origins.items()), key=_sort_key)


def add(app: App, named: Sequence[Path]) -> list[Path]:
    """Adds files and folders to the list, without moving them. Raises `InputError` unless one of them is a case."""
    entries = [_listed(absolute(path), CaseOrigin.OPENED) for path in case_paths(named)]
    # A folder may hold other JSON, but a file that was named is listed with what is wrong in it.
    files = set(map(absolute, named))
    if not any(entry.case for entry in entries):
        raise InputError(entries[0].error)
    paths = [entry.path for entry in entries if entry.case or entry.path in files]
    _save_opened_paths(app, [*_opened_paths(app), *paths])
    return paths


def remove(app: App, entry: ListedCase) -> None:
    """Deletes one of the user's own cases. A case that was opened from elsewhere only leaves the list."""
    _save_opened_paths(app, [path for path in _opened_paths(app) if path != entry.path])
    if entry.origin is CaseOrigin.OWN:
        try:
            entry.path.unlink(missing_ok=True)
        except OSError as error:
            raise AppError(tr("Cannot delete {path}: {why}.", path=entry.path, why=error.strerror)) from None


def _is_unchanged(start: OpenedCase) -> bool:
    current = _listed(start.path, CaseOrigin.OPENED).case
    return current is not None and current.document == start.document


def _sort_key(entry: ListedCase) -> tuple[int, str, Path]:
    difficulty = entry.case.difficulty if entry.origin is CaseOrigin.BUNDLED and entry.case else ""
    return entry.origin.value, difficulty, entry.path


def _free_path(app: App, case_id: str) -> Path:
    name = re.sub(r"[^\w-]+", "-", case_id)[:60].strip("-") or "case"
    folder = _folder(app)
    paths = (folder / (f"{name}-{n}.json" if n > 1 else f"{name}.json") for n in count(1))
    return next(path for path in paths if not path.exists())


def _listed(path: Path, origin: CaseOrigin) -> ListedCase:
    try:
        return ListedCase(path, origin, load_case(path))
    except InputError as error:
        return ListedCase(path, origin, None, str(error))


def _cases_in(folder: Path) -> list[Path]:
    with suppress(InputError):
        return list(map(absolute, case_paths([folder]))) if folder.is_dir() else []
    return []


def _folder(app: App) -> Path:
    with suppress(OSError):  # writing then says what is wrong
        make_private_folder(app.paths.cases)
    return absolute(app.paths.cases)


def _opened_paths(app: App) -> list[Path]:
    with suppress(OSError, msgspec.DecodeError):
        return list(map(Path, msgspec.json.decode((app.paths.cases / _OPENED_FILE).read_bytes(), type=list[str])))
    return []


def _save_opened_paths(app: App, paths: Sequence[Path]) -> None:
    names = list(dict.fromkeys(without_surrogates(str(path)) for path in paths))
    write_file(_folder(app) / _OPENED_FILE, reports.to_json(names), private=True)
