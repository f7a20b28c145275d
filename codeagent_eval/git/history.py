"""Lists the commits of a repository since some time, and the files that each changed."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from codeagent_eval.git.branches import Branches
from codeagent_eval.git.program import run_git

_MOST_PATHS_NAMED = 120
"""Beyond this, git lists all changes faster than it picks out some, and Windows limits a command's length."""
_FIELDS = ("%H", "%P", "%ct", "%at", "%B")


class Commit(Struct, eq=False, gc=False):
    """Describes one commit. Its times are Unix milliseconds."""

    hash: str
    parents: list[str]
    committed_at: int
    authored_at: int
    message: str
    position: int
    """This orders the commits by time, but never puts one before its parents."""
    tip: str = ""
    """This is the newest tip that leads to it, with the default branch's tips preferred."""
    is_on_default: bool = False

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


class Revision(Struct, frozen=True, gc=False):
    """Describes what one commit did to one file."""

    commit: Commit
    path: str
    before: tuple[str, ...]
    """These are the file's blobs in the commit's parents. There is none if the commit adds the file."""
    after: str | None
    """This is `None` if the commit deletes the file."""


class History:
    """Holds the commits on all branches since a time. It reads their changes on demand, and remembers them."""

    def __init__(self, git_dir: str, branches: Branches, since: int) -> None:
        self._git_dir = git_dir
        self.commits = _list_commits(git_dir, [*branches.default_tips, *branches.other_tips], since)
        """The oldest is first."""
        self.by_hash = {commit.hash: commit for commit in self.commits}
        self._assign_tips(branches.default_tips, is_default=True)
        self._assign_tips(branches.other_tips, is_default=False)
        self.cut_off = [self.by_hash[name] for name in branches.shallow_ends if name in self.by_hash]
        """These are the commits whose parents a shallow clone lacks, so that their changes are not known."""
        self._by_path: dict[str, list[Revision]] = {}
        self._by_commit: dict[Commit, list[Revision]] = {commit: [] for commit in self.cut_off}
        self._has_all = False

    def load(self, paths: Collection[str]) -> None:
        """Reads the revisions of many files in one pass, which is much faster than asking for each in turn."""
        missing = [] if self._has_all else [path for path in paths if path not in self._by_path]
        if len(missing) > _MOST_PATHS_NAMED:
            self.load_all()
        elif missing:
            found: dict[str, list[Revision]] = {path: [] for path in missing}
            for revision in self._diff([commit for commit in self.commits if commit not in self.cut_off], missing):
                found.get(revision.path, []).append(revision)
            self._by_path |= found

    def load_all(self) -> None:
        if not self._has_all:
            self._by_path = {}
            for revision in self.revisions_in(self.commits):
                self._by_path.setdefault(revision.path, []).append(revision)
            self._has_all = True

    def revisions_of(self, path: str) -> list[Revision]:
        """Returns a file's revisions on all branches, with the oldest first."""
        self.load([path])
        return self._by_path.get(path, [])

    def revisions_in(self, commits: Sequence[Commit]) -> list[Revision]:
        """Returns all that the commits changed. A merge counts only for the files that differ from every parent."""
        found: dict[Commit, list[Revision]] = {commit: [] for commit in commits if commit not in self._by_commit}
        for revision in self._diff(found, []):
            found[revision.commit].append(revision)
        self._by_commit |= found
        return [revision for commit in commits for revision in self._by_commit[commit]]

    def _assign_tips(self, tips: list[str], *, is_default: bool) -> None:
        known = [self.by_hash[tip] for tip in tips if tip in self.by_hash]
        for tip in sorted(known, key=lambda commit: -commit.position):
            waiting = [tip.hash]
            while waiting:
                commit = self.by_hash.get(waiting.pop())
                if commit and not commit.tip:
                    commit.tip = tip.hash
                    commit.is_on_default = is_default
                    waiting += commit.parents

    def _diff(self, commits: Iterable[Commit], paths: list[str]) -> Iterator[Revision]:
        """Compares trees only, so it reads no file and works in a clone that lacks some."""
        given = "".join([f"{commit.hash}\n" for commit in commits])
        if not given:
            return
        options = ("--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames", "--no-abbrev")
        printed = run_git(self._git_dir, "diff-tree", *options, "--", *paths, given=given.encode())
        fields = iter(os.fsdecode(printed).split("\0")[:-1])
        for field in fields:
            if not field.startswith(":"):
                commit = self.by_hash[field]
                continue
            words = field.split(" ")
            *before, after = (blob if blob.strip("0") else None for blob in words[len(words) // 2 : -1])
            yield Revision(commit, next(fields), tuple(filter(None, before)), after)


def _list_commits(git_dir: str, tips: list[str], since: int) -> list[Commit]:
    options = ("--date-order", "--reverse", f"--max-age={max(since // 1000, 0)}", "--ignore-missing", "--stdin")
    layout = "--format=" + "".join(f"%x00{field}" for field in _FIELDS) + "%x00"
    given = "".join(f"{tip}\n" for tip in tips).encode()
    fields = run_git(git_dir, "rev-list", layout, *options, "--", given=given).decode(errors="replace").split("\0")
    stride = len(_FIELDS) + 1  # Git prints a heading of its own before each commit.
    columns = zip(*(fields[at::stride] for at in range(1, stride)), strict=True)
    return [
        Commit(name, parents.split(), int(committed or 0) * 1000, int(authored or 0) * 1000, message, position)
        for position, (name, parents, committed, authored, message) in enumerate(columns)
    ]
