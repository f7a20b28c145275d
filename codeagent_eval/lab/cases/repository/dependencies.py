"""Works out what lending a project's installed dependencies takes.

A case only says whether to lend. The folders are found here, so that a case's file cannot name one.
"""

import posixpath
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.loan import Loan
from codeagent_eval.lab.cases.repository import node_modules, toolchains, virtualenvs
from codeagent_eval.lab.cases.repository.export import checkout_at, export

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")


def loan_for(case: Case) -> Loan:
    """Returns what a trial of the case borrows. Raises `InputError`."""
    if case.repository is None:
        return Loan()
    checkout = checkout_at(case.repository.path)
    top = Path(checkout.top if checkout.exists else checkout.repository).resolve()
    loan = Loan(hidden=[top, Path(checkout.repository), Path(checkout.git_dir)])
    if not case.repository.lends_dependencies:
        return loan
    files = export(case.repository).files
    paths = [posixpath.split(path) for path in files]
    manifests = {folder: files[posixpath.join(folder, name)].data for folder, name in paths if name == "package.json"}
    try:
        for folder in sorted({"", *manifests}):
            node_modules.lend(loan, top, folder)
        node_modules.link_own_packages(loan, manifests)
        for folder in sorted({"", *(folder for folder, name in paths if name in _PYTHON_MANIFESTS)}):
            virtualenvs.lend(loan, top, folder)
        toolchains.lend(loan, {name for _, name in paths})
    except OSError as error:
        message = tr("{path} cannot be lent: {why}.", path=error.filename, why=error.strerror)
        raise InputError(message) from None
    return loan
