"""Fills a workspace with a case's starting files, and later with the files that only its checks see."""

import re
from collections.abc import Iterator

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases.case import Case, CaseFile, expanded
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.repository.export import committed_file, export
from codeagent_eval.lab.cases.workspace import RawFile, Workspace

# The copy's only commit is its own, so no history can give the solution away.
_FIRST_COMMIT = """git init -q && printf 'node_modules\\n' >> .git/info/exclude &&
git -c core.compression=0 add -A && git -c gc.auto=0 -c maintenance.auto=false commit -q -n -m Start"""
_SECONDS_TO_COMMIT = 120


def fill(workspace: Workspace, case: Case) -> None:
    """Writes the files that a player starts with. Raises `ToolError` or `InputError`."""
    if case.repository:
        files = export(case.repository).files
        left_out = {*case.repository.removed, *(file.path for file in case.files)}
        workspace.replace_all([file for path, file in files.items() if path not in left_out])
    workspace.write_all(
        [CaseFile(file.path, expanded(file.content, workspace.root), file.executable) for file in case.files]
    )
    if case.repository:
        workspace.run(_FIRST_COMMIT, _SECONDS_TO_COMMIT)
        workspace.take_loan()


def add_check_files(workspace: Workspace, case: Case) -> None:
    """Puts the check files in place of whatever the player left there. Raises `ToolError` or `InputError`."""
    workspace.replace_all(
        [
            committed_file(case.repository, file)
            if case.repository and file.commit
            else RawFile(file.path, expanded(file.content, workspace.root).encode(), file.executable)
            for file in case.check_files
        ]
    )


def omissions(case: Case) -> Iterator[str]:
    """Yields a warning for each kind of file that the copy lacks."""
    if case.repository:
        tree = export(case.repository)
        if tree.secrets:
            yield tr("The copy leaves out files that may hold secrets: {names}.", names=listed(tree.secrets))
        if tree.unread:
            yield tr("The copy leaves out files that are too large or missing: {names}.", names=listed(tree.unread))


def starting_text(case: Case, path: str) -> str | None:
    """Returns the text that a file of the repository starts with, or `None` if it is not text."""
    written = next((file.content for file in case.files if file.path == path), None)
    file = export(case.repository).files.get(path) if case.repository else None
    if written is None and file and b"\0" not in file.data:
        return file.data.decode(errors="replace")
    return written


def repository_holds(case: Case, pattern: str) -> bool:
    """Tells whether a regular expression matches in any file of the case's commit."""
    wanted = re.compile(pattern.encode())
    files = export(case.repository).files.values() if case.repository else ()
    return any(wanted.search(file.data) for file in files)
