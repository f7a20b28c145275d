"""Defines what a session changed, and what became of it in the repository. The JSON of `SessionChanges` is public."""

from enum import StrEnum

from msgspec import Struct


class Fate(StrEnum):
    """Says what became of a session's work, or of one request's."""

    SHIPPED = "shipped"
    """It reached the default branch."""
    COMMITTED = "committed"
    UNCOMMITTED = "uncommitted"
    REVERTED = "reverted"
    DISCARDED = "discarded"
    NO_CHANGES = "no_changes"
    UNKNOWN = "unknown"


class UnknownCause(StrEnum):
    """Names what kept a repository from telling the fate, or from telling all of it."""

    TURNED_OFF = "turned_off"
    NO_GIT = "no_git"
    NO_FOLDER = "no_folder"
    """The log names no folder."""
    FOLDER_GONE = "folder_gone"
    NO_REPOSITORY = "no_repository"
    OTHER_OWNER = "other_owner"
    EMPTY = "empty"
    SHALLOW = "shallow"
    PARTIAL = "partial"
    DAMAGED = "damaged"
    NO_WORKING_TREE = "no_working_tree"
    TOO_LITTLE = "too_little"
    """The log shows too little of the changes to match them."""


class FileChange(Struct, kw_only=True, rename="camel"):
    """Describes the net change to one file."""

    path: str
    added: int = 0
    removed: int = 0
    diff: str = ""
    steps: list[int] = []
    complete: bool = True
    """This is false if the file changed in some way that the log does not show."""


class SessionCommit(Struct, kw_only=True, rename="camel"):
    """Describes a commit that carries a session's work."""

    hash: str
    """This is abbreviated if only the log shows the commit."""
    subject: str
    timestamp: int | None = None
    in_repository: bool = False
    on_default_branch: bool = False
    lines: int = 0
    """This counts the session's lines that the commit added."""
    step: int | None = None
    """This is the step at which the agent made it, if the log shows that."""
    requests: list[int] = []
    """These are the numbers of the requests whose work it holds."""
    reverted_by: str | None = None
    """This is the hash of the commit that undid it."""


class LineCounts(Struct, kw_only=True, rename="camel"):
    """Follows the lines that a session wrote, net of its own rewrites. Blank and trivial lines count nowhere."""

    written: int = 0
    committed: int = 0
    shipped: int = 0
    """This counts those that reached the default branch."""
    surviving: int = 0
    """This counts the committed ones that their branch still holds."""
    uncommitted: int = 0
    """This counts those that are only in a working tree or a stash."""


class Shipping(Struct, kw_only=True, rename="camel"):
    """Holds what the repository says of a session's work. The library keeps it until the repository moves on."""

    fate: Fate
    cause: UnknownCause | None = None
    default_branch: str | None = None
    commits: list[SessionCommit] = []
    """The oldest is first."""
    lines: LineCounts | None = None
    """This is `None` where there is no repository."""
    requests: dict[str, Fate] = {}
    """It holds the fate of each request whose work was committed or reverted, by the id of the request's step."""


class SessionChanges(Struct, kw_only=True, rename="camel"):
    """Describes the changes of a session or of one of its requests, and what became of them."""

    repository: str | None = None
    branch: str | None = None
    default_branch: str | None = None
    fate: Fate = Fate.UNKNOWN
    cause: UnknownCause | None = None
    reason: str = ""
    """This says the fate in a sentence."""
    files: list[FileChange] = []
    commits: list[SessionCommit] = []
    pull_requests: list[str] = []
    lines: LineCounts | None = None
