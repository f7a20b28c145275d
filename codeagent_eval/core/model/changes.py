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
    OUTSIDE = "outside"
    """The changed files are not in the repository."""
    TOO_LITTLE = "too_little"
    """The log shows too little of the changes to match them."""


class FileAction(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"
    RENAMED = "renamed"


class GapCause(StrEnum):
    """Names what kept the log from showing a change."""

    SCRIPT = "script"
    """A command or a script changed files."""
    FORMATTER = "formatter"
    OVERWRITTEN = "overwritten"
    """The file was replaced, and the log lacks its earlier content."""
    DELETED = "deleted"
    """The file was deleted, and the log lacks its content."""
    SUBAGENT = "subagent"
    """A sub-agent that left no log may have changed files."""
    TOOL = "tool"
    """A tool changed files without logging the text."""
    REPLACED_EVERYWHERE = "replaced_everywhere"
    """An edit replaced every occurrence of a text, and the log does not say where they were."""
    CHANGED_OUTSIDE = "changed_outside"
    """The file turned out to have changed between two of the agent's edits."""
    RESTORED = "restored"
    """Git put back a version of the file that the log does not show."""


class Gap(Struct, frozen=True):
    """Marks a step whose change the log does not show."""

    step: int
    cause: GapCause


class DiffHunk(Struct, kw_only=True, rename="camel"):
    """Holds one stretch of a net diff."""

    text: str
    """This is the hunk in the unified format, from its `@@` line to its last line break."""
    steps: list[int] = []
    old_start: int | None = None
    """This and `new_start` are the first line's numbers. If the log does not give them, the heading is a bare `@@`."""
    new_start: int | None = None


class Push(Struct, frozen=True):
    """Records a push that went through. The remote or the branch is `None` if the log does not name it."""

    remote: str | None
    branch: str | None
    step: int


class FileChange(Struct, kw_only=True, rename="camel"):
    """Describes the net change to one file."""

    path: str
    """This has forward slashes, and is relative to the session's folder if the file is in it."""
    action: FileAction = FileAction.MODIFIED
    old_path: str | None = None
    """This is where a renamed file was."""
    added: int = 0
    removed: int = 0
    diff: str = ""
    """This is a unified diff: the file's heading, and then the text of each hunk."""
    hunks: list[DiffHunk] = []
    steps: list[int] = []
    complete: bool = True
    """This is false if the file changed in some way that the log does not show."""
    gaps: list[Gap] = []
    """These say where and why, if it is not complete."""
    withheld: bool = False
    """This is true if the file holds secrets, so that its diff is left out."""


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


class GitEvidence(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the part of what the repository says on which a session's row and verdicts depend."""

    fate: Fate | None = None
    committed_request: str | None = None
    """This is the step id of the last request, to which nobody has reacted, if its work was committed."""
    reverts: dict[str, str] = {}
    """It holds the hash of the commit that reverted each request, by the request's step id."""

    def has_same_verdicts(self, other: "GitEvidence") -> bool:
        return (self.committed_request, self.reverts) == (other.committed_request, other.reverts)


class Shipping(Struct, kw_only=True, rename="camel"):
    """Holds what the repository says of a session's work. The library keeps it until the repository moves on."""

    fate: Fate
    cause: UnknownCause | None = None
    default_branch: str | None = None
    commits: list[SessionCommit] = []
    """The oldest is first."""
    lines: LineCounts | None = None
    """This is `None` where there is no repository."""
    evidence: GitEvidence = GitEvidence()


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
    unlisted: list[Gap] = []
    """These steps changed files that the log does not name."""
    commits: list[SessionCommit] = []
    pushes: list[Push] = []
    pull_requests: list[str] = []
    lines: LineCounts | None = None
