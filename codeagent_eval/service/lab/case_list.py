"""The cases that the window lists: those made in it, those opened from elsewhere, and the bundled ones."""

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
from codeagent_eval.lab.cases.loading import case_paths, load_case
from codeagent_eval.lab.cases.soundness import Soundness
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import cases

_OPENED = ".opened.json"


class CaseOrigin(Enum):
    OWN = auto()
    OPENED = auto()
    BUNDLED = auto()


class ListedCase(Struct, frozen=True):
    path: Path
    origin: CaseOrigin
    case: Case | None
    error: str = ""


class OpenedCase(Struct, frozen=True):
    """A file that is being edited, and what it held at the start."""

    path: Path
    document: Document


def opened(path: Path, case: Case) -> OpenedCase | None:
    """`None` for a bundled case, which is edited as a copy."""
    return None if absolute(path).is_relative_to(absolute(resource())) else OpenedCase(path, case.document)


def keep(app: App, case: Case, start: OpenedCase | None, checked: Soundness | None) -> Path:
    """Returns where. That is a new file of the user's own, if another program has changed this one meanwhile."""
    is_as_it_was = start and (now := _shelved(start.path, CaseOrigin.OPENED).case) and now.document == start.document
    path = start.path if start and is_as_it_was else _free_path(app, case.id)
    analysis = checked.analysis if checked else quality.analysis(case, quality.review(case))
    cases.save(case.document, path, analysis, private=True)
    return path


def list_cases(app: App) -> list[ListedCase]:
    places = {
        CaseOrigin.BUNDLED: _in(resource("cases")),
        CaseOrigin.OWN: _in(app.paths.cases),
        CaseOrigin.OPENED: _opened(app),
    }
    origins = {path: origin for origin, paths in reversed(places.items()) for path in paths}
    found = [_shelved(path, origin) for path, origin in origins.items()]
    return sorted(
        found,
        key=lambda each: (
            each.origin.value,
            each.case.difficulty if each.origin is CaseOrigin.BUNDLED and each.case else "",
            each.path,
        ),
    )


def add(app: App, named: Sequence[Path]) -> list[Path]:
    """They stay where they are. Raises `InputError` unless one is a case."""
    found = [_shelved(absolute(each), CaseOrigin.OPENED) for each in case_paths(named)]
    # A folder may hold other JSON, but a file that was named is listed with what is wrong in it.
    files = set(map(absolute, named))
    if not any(each.case for each in found):
        raise InputError(found[0].error)
    paths = [each.path for each in found if each.case or each.path in files]
    _keep_opened(app, [*_opened(app), *paths])
    return paths


def remove(app: App, entry: ListedCase) -> None:
    """One that was opened only leaves the list."""
    _keep_opened(app, [each for each in _opened(app) if each != entry.path])
    if entry.origin is CaseOrigin.OWN:
        try:
            entry.path.unlink(missing_ok=True)
        except OSError as error:
            raise AppError(tr("Cannot delete {path}: {why}.", path=entry.path, why=error.strerror)) from None


def _free_path(app: App, case_id: str) -> Path:
    name, folder = re.sub(r"[^\w-]+", "-", case_id)[:60].strip("-") or "case", _folder(app)
    return next(path for n in count(1) if not (path := folder / f"{name}{f'-{n}' * (n > 1)}.json").exists())


def _shelved(path: Path, origin: CaseOrigin) -> ListedCase:
    try:
        return ListedCase(path, origin, load_case(path))
    except InputError as error:
        return ListedCase(path, origin, None, str(error))


def _in(folder: Path) -> list[Path]:
    with suppress(InputError):
        return list(map(absolute, case_paths([folder]))) if folder.is_dir() else []
    return []


def _folder(app: App) -> Path:
    with suppress(OSError):  # writing then says what is wrong
        make_private_folder(app.paths.cases)
    return absolute(app.paths.cases)


def _opened(app: App) -> list[Path]:
    with suppress(OSError, msgspec.DecodeError):
        return list(map(Path, msgspec.json.decode((app.paths.cases / _OPENED).read_bytes(), type=list[str])))
    return []


def _keep_opened(app: App, paths: Sequence[Path]) -> None:
    names = list(dict.fromkeys(without_surrogates(str(each)) for each in paths))
    write_file(_folder(app) / _OPENED, reports.to_json(names), private=True)
