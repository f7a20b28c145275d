"""What a reader provides. To add an agent, implement `Reader` and list it in `registry`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.text.phrases import Words


class SourceEntry(Struct, frozen=True, kw_only=True, gc=False):
    """Where one session is stored, found without reading it."""

    agent: str
    path: str
    key: str = ""
    """Tells apart the sessions of a file that holds many."""
    companions: tuple[str, ...] = ()
    """Further files of the same session."""
    stamp: str
    """Changes when the session does."""
    modified: int
    size: int
    """Roughly how many bytes there are to read."""


class Reading(Struct, kw_only=True):
    """What an entry held."""

    entry: SourceEntry
    session: Session | None = None
    """`None` if there is no conversation, or if it is unreadable, which `problem` then explains."""
    problem: Words | None = None
    host_results: list[Evaluation] = []
    title_anchors: list[str] = []
    """Ids by which another file may offer this session a title."""
    title_offers: dict[str, str] = {}
    """Titles for other sessions, by anchor."""


class Reader(Protocol):
    agent: str
    name: str

    def locations(self) -> list[Path]:
        """The files and folders where the agent keeps sessions, whether or not they exist."""
        ...

    def is_candidate(self, path: str) -> bool:
        """Whether a file met in a folder is worth opening, by its path alone. Credentials never are."""
        ...

    def recognises(self, path: Path, *, named: bool) -> bool:
        """Whether the file is this agent's, judged by its shape. May raise `OSError`.

        A file that was `named`, not found in a folder, may be claimed in order to say what is wrong with it.
        """
        ...

    def entries(self, files: Sequence[Path], problems: dict[str, str]) -> list[SourceEntry]:
        """The sessions in recognised files. A file that cannot be listed goes in `problems`, by path.

        An entry's own path, listed alone, gives the same entry: that is how a live session is refreshed.
        """
        ...

    def read(self, entries: Sequence[SourceEntry], *, detail: bool) -> Iterator[Reading]:
        """Read entries that share one path. Raises `InputError` or `OSError` if that file is unreadable.

        `detail` adds what only the panel and the judges use, where that is slow to read.
        """
        ...
