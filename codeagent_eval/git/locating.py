"""Finds the repository that a folder is or was in. It reads a few small files, and starts no program."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.model.places import remote_key
from codeagent_eval.core.text.folders import folder_key, is_home_or_above, is_within
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.git.disk import is_file, is_folder, local_path, small_text, subfolders
from codeagent_eval.git.layouts import likely_worktrees, without_last_parts, worktree_of

_MOST_WORKTREES = 2000
_MOST_NEIGHBOURS = 40
_ORIGIN = lazy_pattern(r'^\[remote "origin"\][^[]*?^[ \t]*url[ \t]*=(.+)$', re.MULTILINE)


class Checkout(NamedTuple):
    """Names a working tree and its repository."""

    repository: str
    """This is the folder of the main working tree, or the git directory of a bare repository."""
    git_dir: str
    """This is the git directory that all the repository's working trees share."""
    top: str
    """This is the top of the working tree, spelled like the folder that was asked about."""
    exists: bool
    """This tells whether the working tree is still there."""


def locate(folder: str) -> Checkout | None:
    """Returns the working tree that the folder is or was in, or `None` if this computer's disks do not tell."""
    path = local_path(folder)
    return locate_resolved(folder, path) if path else None


def locate_resolved(folder: str, path: Path) -> Checkout | None:
    """Works like `locate`, for a caller that already has the folder's `local_path`."""
    found = _enclosing(path)
    if found is None:
        found = _deleted_worktree_beside(path)
    elif Path(found.top) != path:
        found = _place_inside(found, path)
    return found and found._replace(top=_spelled_like(folder, path, Path(found.top)))


def linked_worktrees(git_dir: str) -> list[str]:
    """Returns the tops of a repository's linked worktrees, with the deleted ones that git has not yet pruned."""
    entries = subfolders(Path(git_dir, "worktrees"), _MOST_WORKTREES)
    links = [(entry, small_text(entry / "gitdir")) for entry in entries]
    return [os.path.normpath((entry / link).parent) for entry, link in links if link]


def origin_of(git_dir: str) -> str:
    """Returns the address of the repository's `origin`, as `remote_key` writes it, or "" if it has none."""
    found = _ORIGIN.search(small_text(Path(git_dir, "config")))
    return remote_key(found[1].strip().strip('"')) if found else ""


def _enclosing(path: Path) -> Checkout | None:
    for top in (path, *path.parents):
        marker = top / ".git"
        if is_file(marker / "HEAD") or is_file(marker):
            return None if top != path and _holds_everything(top) else _checkout_at(top)
    return None


def _checkout_at(top: Path) -> Checkout | None:
    if is_file(top / ".git" / "HEAD"):
        return Checkout(str(top), str(top / ".git"), str(top), exists=True)
    return _follow_link(top)


def _holds_everything(folder: Path) -> bool:
    """A repository of dotfiles, at the home folder or above it, is not that of the projects below it."""
    key = folder_key(str(folder))
    home = folder_key(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111  (Path's raises without a home)
    return is_home_or_above(key) or is_within(home, key)


def _follow_link(top: Path) -> Checkout | None:
    """Reads the `.git` file of a linked worktree, a submodule or a tree whose git directory is kept elsewhere."""
    label, _, target = small_text(top / ".git").partition(": ")
    own_dir = local_path(target, top) if label == "gitdir" else None
    if own_dir is None:
        return None
    if shared := small_text(own_dir / "commondir"):
        git_dir = local_path(shared, own_dir)
    elif is_file(own_dir / "HEAD"):
        return Checkout(str(top), str(own_dir), str(top), exists=True)
    else:  # Git has pruned the worktree's entry.
        git_dir = own_dir.parent.parent if own_dir.parent.name == "worktrees" else None
    if git_dir is None or not is_file(git_dir / "HEAD"):
        return None
    return Checkout(str(_main_folder(git_dir)), str(git_dir), str(top), exists=True)


def _main_folder(git_dir: Path) -> Path:
    if git_dir.name == ".git":
        return git_dir.parent
    link = small_text(git_dir.parent / ".git").removeprefix("gitdir: ")
    if local_path(link, git_dir.parent) == git_dir:
        return git_dir.parent
    named = re.search(r"^\s*worktree\s*=\s*(.+)$", small_text(git_dir / "config"), re.MULTILINE)
    return (named and local_path(named[1].strip().strip('"'), git_dir)) or git_dir


def _place_inside(outer: Checkout, path: Path) -> Checkout | None:
    """Tells a subfolder of a working tree from a deleted worktree, submodule or project that lay inside it."""
    is_gone = not is_folder(path)
    worktree = worktree_of(str(path))
    is_in_layout = worktree is not None and Path(outer.top) in Path(worktree.top).parents
    if is_gone or is_in_layout:
        if (top := _unpruned_top(outer, path)) and Path(outer.top) in top.parents:
            return outer._replace(top=str(top), exists=False)
        if worktree and is_in_layout:
            return outer._replace(top=str(Path(worktree.top)), exists=False)
    if is_gone:
        return _deleted_submodule(outer, path) or (None if _was_separate(Path(outer.top), path) else outer)
    return outer


def _deleted_worktree_beside(path: Path) -> Checkout | None:
    """Finds the repository of a worktree whose path names it, such as `shop.worktrees/fix`."""
    for worktree in (worktree_of(str(path)), *likely_worktrees(str(path))):
        if worktree and worktree.repository and (main := _checkout_at(Path(worktree.repository))):
            return main._replace(top=str(_unpruned_top(main, path) or Path(worktree.top)), exists=False)
    return None


def _unpruned_top(checkout: Checkout, path: Path) -> Path | None:
    tops = {Path(top) for top in linked_worktrees(checkout.git_dir)}
    return next((folder for folder in (path, *path.parents) if folder in tops), None)


def _deleted_submodule(outer: Checkout, path: Path) -> Checkout | None:
    relative = path.relative_to(outer.top)
    for part in (relative, *relative.parents[:-1]):
        git_dir = Path(outer.git_dir, "modules", part)
        if is_file(git_dir / "HEAD"):
            top = Path(outer.top, part)
            return Checkout(str(top), str(git_dir), str(top), exists=False)
    return None


def _was_separate(top: Path, path: Path) -> bool:
    """Tells whether a deleted folder was a project of its own: it is ignored, or most of its neighbours are clones."""
    relative = path.relative_to(top)
    lines = f"{small_text(top / '.gitignore')}\n{small_text(top / '.git' / 'info' / 'exclude')}".splitlines()
    ignored = {line.strip().removesuffix("/*").strip("/") or "*" for line in lines if line.strip()}
    is_ignored = any(part.as_posix() in ignored for part in (relative, *relative.parents[:-1]))
    is_let_back = any(line.startswith("!") and relative.parts[0] in line for line in lines)
    if (is_ignored or "*" in ignored) and not is_let_back and "!*" not in ignored:
        return True
    parent = next(folder for folder in path.parents if is_folder(folder))
    neighbours = [folder for folder in subfolders(parent, _MOST_NEIGHBOURS) if not folder.name.startswith(".")]
    return sum(is_folder(folder / ".git") for folder in neighbours) * 2 > len(neighbours)


def _spelled_like(folder: str, path: Path, top: Path) -> str:
    """The paths in a log go through the same links as its folder, so they are relative to this spelling."""
    spelled = without_last_parts(folder, len(path.parts) - len(top.parts))
    is_same = spelled == str(top) or local_path(spelled) == top
    return spelled if is_same else str(top)
