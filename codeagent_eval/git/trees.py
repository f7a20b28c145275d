"""Lists the files of a commit."""

from pathlib import Path
from typing import NamedTuple

from codeagent_eval.git.program import run_git

_EXECUTABLE = "100755"
_LINK = "120000"


class TreeFile(NamedTuple):
    hash: str
    mode: str

    @property
    def is_executable(self) -> bool:
        return self.mode == _EXECUTABLE

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK


def files_at(git_dir: str | Path, commit: str) -> dict[str, TreeFile]:
    """Returns the commit's files and symbolic links by path, without its submodules. Raises `GitError`."""
    files = {}
    for entry in run_git(git_dir, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit).split(b"\0")[:-1]:
        facts, _, path = entry.decode(errors="replace").partition("\t")
        mode, kind, object_hash = facts.split()
        if kind == "blob":
            files[path] = TreeFile(object_hash, mode)
    return files
