"""Finds the repository against which a session is matched. It starts no program."""

from typing import NamedTuple

from codeagent_eval.core.model.changes import UnknownCause
from codeagent_eval.core.text.folders import folder_key
from codeagent_eval.git.disk import is_file, is_folder, local_path
from codeagent_eval.git.layouts import top_of
from codeagent_eval.git.locating import locate


class Target(NamedTuple):
    git_dir: str
    top: str | None
    """This is the top of the session's working tree, as its log would spell it."""


def target_of(project: str | None, repository: str | None) -> Target | UnknownCause:
    """Returns where to read, or why there is nowhere. `repository` outranks the logged folder, `project`."""
    checkout = locate(project) if project else None
    if checkout and (repository is None or folder_key(repository) == folder_key(checkout.repository)):
        return Target(checkout.git_dir, checkout.top)
    if repository and (git_dir := git_dir_of(repository)):
        return Target(git_dir, project and top_of(project, repository))
    if checkout:
        return Target(checkout.git_dir, checkout.top)
    if not project:
        return UnknownCause.NO_FOLDER
    folder = local_path(project)
    if folder is None or not is_folder(folder):
        return UnknownCause.FOLDER_GONE
    return UnknownCause.DAMAGED if is_folder(folder / ".git") else UnknownCause.NO_REPOSITORY


def git_dir_of(repository: str) -> str | None:
    """Returns the git directory of a working tree or of a bare repository, if the folder is there."""
    folder = local_path(repository)
    if folder is None or not is_folder(folder):
        return None
    if is_file(folder / "HEAD") and is_folder(folder / "objects"):
        return str(folder)
    checkout = locate(str(folder))
    return checkout and checkout.git_dir
