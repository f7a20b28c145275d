"""Finds sessions from a file that they changed, or from a commit that holds their work."""

import os
import re

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.folders import folder_key, is_windows_path, is_within, with_slashes
from codeagent_eval.git.locating import locate
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import database, shipping

HASH = re.compile(r"[0-9a-f]{4,64}")


def with_file(library_ref: LibraryRef, path: str) -> set[str]:
    """Returns the sessions that changed a file, or any file in a folder.

    A relative path is first taken from the current folder, as git does. If nothing changed that, it may end any path.
    """
    typed = with_slashes(os.path.expanduser(path.strip()).replace("\\", "/"))
    name = file_name(os.path.abspath(typed))
    with database.reading(library_ref.path) as store:
        rows = shipping.with_path_holding(store, name if name.isascii() else "") if typed else []
    wanted = {folder_key(spelling) for spelling in _spellings(typed, library_ref.read_repositories)}
    found = {row[0] for row in rows if any(is_within(folder_key(own), key) for own in row[1:] for key in wanted)}
    if found or typed.startswith("/") or is_windows_path(typed):
        return found
    ending = f"/{folder_key(typed).lower()}/"
    return {row[0] for row in rows if any(ending in f"/{folder_key(own).lower()}/" for own in row[1:])}


def with_commit(library_ref: LibraryRef, digits: str) -> set[str]:
    with database.reading(library_ref.path) as store:
        return shipping.with_commit(store, digits)


def reverted_by(library_ref: LibraryRef, digits: str) -> set[str]:
    with database.reading(library_ref.path) as store:
        return shipping.reverted_by(store, digits)


def _spellings(typed: str, may_read: bool) -> list[str]:
    """Returns the path in full, and as it would be in the main working tree of its repository."""
    whole = typed if is_windows_path(typed) else with_slashes(os.path.abspath(typed))
    checkout = locate(os.path.dirname(whole)) if may_read else None
    if checkout is None:
        return [whole]
    return [whole, with_slashes(checkout.repository) + whole[len(with_slashes(checkout.top)) :]]
