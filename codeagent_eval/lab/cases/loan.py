"""Defines what a trial borrows from this machine."""

from dataclasses import dataclass, field
from pathlib import Path

from codeagent_eval.lab.cases.case import CaseFile
from codeagent_eval.lab.sandbox.interface import Mounts


@dataclass
class Loan:
    """Holds the folders that a trial may read, and what makes its tools find them.

    Texts may hold the workspace's placeholder. Paths in `links` and `files` are relative to the workspace.
    """

    read_only: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)
    """These folders could give the solution away."""
    links: dict[str, str] = field(default_factory=dict)
    """It holds the target of each symbolic link to make."""
    home_links: dict[str, str] = field(default_factory=dict)
    """These links are made in the trial's home folder, whose `bin` is on the `PATH`."""
    files: list[CaseFile] = field(default_factory=list)
    search_path: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def mounts(self) -> Mounts:
        return Mounts(tuple(dict.fromkeys(self.read_only)), tuple(dict.fromkeys(self.hidden)))
