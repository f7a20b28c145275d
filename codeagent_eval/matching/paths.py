"""Turns the paths in a log into paths in the repository, whichever working tree or machine they were on."""

import posixpath

from codeagent_eval.core.text.folders import folder_key, is_windows_path, is_within, with_slashes
from codeagent_eval.git.disk import is_file, is_folder, local_path
from codeagent_eval.git.layouts import worktree_of
from codeagent_eval.git.locating import locate
from codeagent_eval.matching.footprint import FileWork
from codeagent_eval.matching.versions import Versions

_MOST_PROBES = 40


def absolute_path(logged_path: str, project: str | None) -> str:
    is_absolute = logged_path.startswith(("/", "~")) or is_windows_path(logged_path)
    return with_slashes(logged_path if is_absolute or not project else f"{with_slashes(project)}/{logged_path}")


class Placing:
    """Works out which folders of a session were tops of the repository's working trees.

    `commits` are a few from about the session's time. A file that one of them has shows where its top was.
    """

    def __init__(self, git_dir: str, versions: Versions, commits: list[str]) -> None:
        self._git_dir = git_dir
        self._versions = versions
        self._commits = commits
        self._located: dict[str, str | None] = {}

    def place_files(self, files: list[FileWork], project: str | None, top: str | None) -> list[FileWork]:
        """Sets the `path` of each file that is in the repository, and returns those files."""
        paths = {file: self._through_links(absolute_path(file.logged_path, project)) for file in files}
        known = {file: self._known_top(posixpath.dirname(path)) for file, path in paths.items()}
        usual = with_slashes(top or "")
        # A file that was there before the session says the most, since it must be in the repository.
        unknown = sorted((file for file in files if known[file] is None), key=lambda file: file.is_new)
        tops: list[str] = []
        for file in unknown[:_MOST_PROBES]:
            if not _holder(paths[file], tops) and (shown := self._top_shown_by(paths[file], usual, file.is_new)):
                tops.append(shown)
        for file, path in paths.items():
            found = known[file]
            if found is None:
                worktree = worktree_of(posixpath.dirname(path))
                found = _holder(path, tops) or (worktree and worktree.top) or _holder(path, [usual])
            if found:
                file.path = "/".join(path.split("/")[found.rstrip("/").count("/") + 1 :])
            elif not project and not path.startswith(("/", "~")):
                file.path = path
        return [file for file in files if file.path and not file.path.startswith((".git/", "../"))]

    def _through_links(self, path: str) -> str:
        """Returns the file of the repository that a path leads to by symbolic links, or else the path as it is."""
        local = local_path(path)
        if local is None or not is_file(local):
            return path
        real = with_slashes(str(local))
        return real if self._known_top(posixpath.dirname(real)) else path

    def _known_top(self, folder: str) -> str | None:
        """Asks the disk. It returns "" for a folder of another repository, and `None` if the disk cannot tell."""
        if folder not in self._located:
            checkout = locate(folder)
            local = local_path(folder)
            is_there = local is not None and is_folder(local)
            if checkout and checkout.git_dir == self._git_dir:
                self._located[folder] = with_slashes(checkout.top) if is_there or not checkout.exists else None
            else:
                self._located[folder] = "" if checkout and is_there and self._is_nested(checkout.top) else None
        return self._located[folder]

    def _is_nested(self, top: str) -> bool:
        outer = locate(posixpath.dirname(with_slashes(top)))
        return outer is not None and outer.git_dir == self._git_dir

    def _top_shown_by(self, path: str, usual: str, is_new: bool) -> str | None:
        """Returns the folder below which the path names a file of the repository, trying the usual top first."""
        parts = path.split("/")
        usual_depth = usual.rstrip("/").count("/") + 1 if _holder(path, [usual]) else None
        depths = list(range(1, len(parts)))
        if usual_depth is None:
            depths = depths[:-1]  # Every repository has a README, so a bare name outside this one says nothing.
        elif is_new or self._has(parts[usual_depth : usual_depth + 1]):
            depths = [usual_depth, *depths[: usual_depth - 1]]
        else:
            depths.insert(0, usual_depth)
        return next(("/".join(parts[:depth]) or "/" for depth in depths if self._has(parts[depth:])), None)

    def _has(self, parts: list[str]) -> bool:
        return bool(parts) and any(self._versions.exists(commit, "/".join(parts)) for commit in self._commits)


def _holder(path: str, tops: list[str]) -> str | None:
    """Returns the deepest of the tops that the path is in."""
    key = folder_key(path)
    return max((top for top in tops if top and is_within(key, folder_key(top))), key=len, default=None)
