"""Finds sessions from a text that may be the path of a file or the hash of a commit."""

import re

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.shipping.finding import reverted_by
from codeagent_eval.service.changes import sessions_with_commit, sessions_with_file
from codeagent_eval.service.sessions import Sessions

_COMMIT_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_SIGN_OF_A_PATH = re.compile(r"\w[/\\]|[/\\]\.?\w|\.\w+\s*$")


def is_path_or_hash(text: str) -> bool:
    """Tells whether the text has a slash, ends as a file's name does, or is a commit's hash."""
    return bool(_SIGN_OF_A_PATH.search(text) or _COMMIT_HASH.fullmatch(text.strip()))


def reasons(sessions: Sessions, text: str, cancel: CancelToken) -> dict[str, str]:
    """Says why each session matches, by its id: it changed the file, or the commit holds or reverted its work."""
    text = text.strip()
    found = dict.fromkeys(sessions_with_file(sessions, text, cancel), tr("Changed {path}", path=one_line(text)))
    if _COMMIT_HASH.fullmatch(text):
        reason = tr("Its work is in commit {hash}", hash=text[:12])
        found |= dict.fromkeys(sessions_with_commit(sessions, text, cancel), reason)
        reason = tr("Commit {hash} reverted its work", hash=text[:12])
        found |= dict.fromkeys(reverted_by(sessions.library_ref, text.lower()), reason)
    return found
