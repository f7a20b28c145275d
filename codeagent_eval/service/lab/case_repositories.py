"""Keeps the user's say on what a case may take from a repository.

A case's file may come from anyone, so the repository that it names is copied only once the user has approved that.
An approval covers one folder, the commits that the case names, and whether dependencies are lent.
"""

import copy
import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.base.private_files import make_private_folder
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.loading import case_from
from codeagent_eval.lab.cases.repository.export import checkout_at, has_commit
from codeagent_eval.service.app import App

_APPROVALS = ".approved"


def is_approved(app: App, case: Case) -> bool:
    return case.repository is None or _approval_file(app, case).exists()


def approve(app: App, case: Case) -> None:
    file = _approval_file(app, case)
    with suppress(OSError):  # The run is then refused, and says why.
        make_private_folder(app.paths.cases)
        make_private_folder(file.parent)
        file.touch()


def require_approval(app: App, cases: Iterable[Case]) -> None:
    """Raises `InputError` unless every case may read the repository that it names."""
    for case in cases:
        if case.repository is None:
            continue
        require_setting(app)
        if not is_approved(app, case):
            flags = "--repo PATH --lend-dependencies" if case.repository.lends_dependencies else "--repo PATH"
            raise InputError(join_sentences(what_it_asks(case), tr("If you trust it, pass {flags}.", flags=flags)))


def require_setting(app: App) -> None:
    if not app.settings.read_repositories:
        raise InputError(tr("Reading repositories is turned off in the settings."))


def what_it_asks(case: Case) -> str:
    """Returns what the user is asked to approve."""
    assert case.repository, "only a case with a repository needs approval"
    copied = tr(
        "“{case}” copies commit {commit} of {path}, and whoever attempts it can read that code.",
        case=one_line(case.id, 60),
        commit=case.repository.commit[:12],
        path=one_line(case.repository.path),
    )
    lent = tr("It also borrows the project's installed dependencies.")
    return join_sentences(copied, lent if case.repository.lends_dependencies else "")


def with_flags(app: App, cases: Sequence[Case], repo: Path | None, lend: bool) -> list[Case]:
    """Applies and remembers `--repo` and `--lend-dependencies`. Raises `InputError` if a case still lacks approval."""
    if repo:
        require_setting(app)
    checkout = checkout_at(str(absolute(repo))) if repo else None
    granted = []
    for case in cases:
        if case.repository and checkout and (len(cases) == 1 or has_commit(checkout, case.repository.commit)):
            moved = with_repository(case, path=checkout.top)
            is_settled = is_approved(app, moved) and not lend
            granted.append(moved if is_settled else approved(app, with_repository(moved, lend_dependencies=lend)))
        elif case.repository and lend and is_approved(app, case):
            granted.append(approved(app, with_repository(case, lend_dependencies=True)))
        else:
            granted.append(case)
    require_approval(app, granted)
    return granted


def approved(app: App, case: Case) -> Case:
    approve(app, case)
    return case


def with_repository(case: Case, **fields: object) -> Case:
    """Returns a copy of the case in which these fields of its `repository` are changed."""
    document = copy.deepcopy(case.document)
    for name, value in fields.items():
        forms.set_field(forms.field(document, "repository"), (name,), value)
    return case_from(document, case.id, case.id)


def _approval_file(app: App, case: Case) -> Path:
    assert case.repository, "only a case with a repository needs approval"
    commits = sorted({file.commit for file in case.check_files} - {""})
    asked = [case.repository.path, case.repository.commit, commits, case.repository.lends_dependencies]
    return app.paths.cases / _APPROVALS / hashlib.sha256(msgspec.json.encode(asked)).hexdigest()
