"""Defines what is known of the folder that a session ran in. The library keeps it as JSON."""

import re

from msgspec import Struct

_SCHEME_AND_USER = re.compile(r"^(?:[\w+.-]+://)?(?:.*@)?")
_PORT_OR_COLON = re.compile(r":(?:\d+/|/)?")


class RepositoryHints(Struct, frozen=True, omit_defaults=True):
    """Holds what a log says of its repository. What it does not say is empty."""

    remote: str = ""
    """This is the address of `origin`, as `remote_key` returns it."""
    branch: str = ""
    worktree: str = ""
    main: str = ""
    """This is a folder of the working tree that `worktree` belongs to."""


class DiskFacts(Struct, frozen=True, omit_defaults=True):
    """Holds what the disk showed of a folder when it was looked at. What it did not show is empty."""

    real_folder: str = ""
    """This is the folder with its links resolved, if it was there."""
    repository: str = ""
    git_dir: str = ""
    top: str = ""
    remote: str = ""


class Place(Struct, frozen=True):
    """Holds a session's folder, and all that ties it to a repository."""

    folder: str
    hints: RepositoryHints = RepositoryHints()
    disk: DiskFacts | None = None
    """This is `None` until the disk has been looked at."""


def remote_key(url: str) -> str:
    """Returns `host/owner/name` for any spelling of a remote's address, without the credentials that it may hold."""
    address = _SCHEME_AND_USER.sub("", url.strip()).partition("?")[0]
    return _PORT_OR_COLON.sub("/", address, count=1).rstrip("/").lower().removesuffix(".git")
