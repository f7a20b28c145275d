"""Works out how the files stood once a request and its fixes were committed, without the other work in the commits."""

from collections.abc import Sequence
from typing import NamedTuple

from codeagent_eval.core.model.changes import SessionCommit
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.git import ancestry
from codeagent_eval.git.merging import with_change
from codeagent_eval.lab.cases.from_session.logged_edits import LoggedEdit, Text, applied, keys_of, not_yet_in, undone
from codeagent_eval.lab.cases.from_session.repository_work import RepositoryWork
from codeagent_eval.lab.cases.from_session.runner_commands import belongs_to_tests
from codeagent_eval.lab.cases.from_session.starting_point import StartingPoint
from codeagent_eval.lab.cases.from_session.steps import hunks_between

_ANY_TIME = 2**62


class ShippedFiles(NamedTuple):
    texts: dict[str, Text]
    """It holds each file that differs from the start."""
    binary: dict[str, str]
    """It holds the last commit of each changed file that is not text."""


def commits_of(work: RepositoryWork) -> list[SessionCommit]:
    """Returns the commits that hold the request or its fixes. There are none unless the request itself was kept."""
    commits = work.repository.shipping.commits
    kept = [commit for commit in commits if commit.in_repository and not commit.reverted_by]
    holding = [commit for commit in kept if work.with_fixes.intersection(commit.requests)]
    shipped = [commit for commit in holding if commit.on_default_branch]
    for chosen in (shipped, holding):
        if any(work.number in commit.requests for commit in chosen):
            return chosen
    return []


def whole_commits(work: RepositoryWork, start: StartingPoint, commits: Sequence[str]) -> ShippedFiles:
    """Makes each commit's change in the starting commit, so that whatever was committed in between stays out."""
    texts: dict[str, Text] = {}
    binary: dict[str, str] = {}
    for commit in commits:
        parent = ancestry.resolve(work.git_dir, f"{commit}^") or start.commit
        old_files, new_files = work.files(parent), work.files(commit)
        for path in sorted({path for path, _ in old_files.items() ^ new_files.items() if not is_secrets_file(path)}):
            before, after = work.text(parent, path), work.text(commit, path)
            text = texts[path] if path in texts else work.text(start.commit, path)
            if after is None and path in new_files:
                binary[path] = commit
            elif text is None or before is None or after is None:
                texts[path] = after
            else:
                texts[path] = with_change(text, before, after)
    for path, text in texts.items():
        if text is not None and (pending := start.pending.get(path)):
            texts[path] = _with_earlier_edits(text, pending, work.own_and_fixes(path))
    return ShippedFiles(_differing(work, start, texts), binary)


def own_part(work: RepositoryWork, start: StartingPoint, whole: ShippedFiles) -> ShippedFiles:
    """Leaves out the files and the hunks that other requests or other people changed."""
    has_own_tests = any(belongs_to_tests(path) and work.own_and_fixes(path) for path in whole.texts)
    texts: dict[str, Text] = {}
    for path, text in whole.texts.items():
        edits = work.own_and_fixes(path)
        first = start.text(work, path)
        if edits and text is not None:
            text = undone(text, work.of_later_requests(path)).text
            texts[path] = _related_hunks(first, text, edits) if first and text else text
        elif edits or (belongs_to_tests(path) and not has_own_tests and path not in work.edits):
            texts[path] = text  # The person may have written the request's tests.
    return ShippedFiles(_differing(work, start, texts), whole.binary)


def without_other_requests(work: RepositoryWork, start: StartingPoint, whole: ShippedFiles) -> ShippedFiles:
    """Leaves out only what the log shows other requests changing. A command or the person may have made the rest."""
    texts: dict[str, Text] = {}
    for path, text in whole.texts.items():
        later = work.of_later_requests(path)
        if work.own_and_fixes(path) or not later:
            texts[path] = text and undone(text, later).text
    return ShippedFiles(_differing(work, start, texts), whole.binary)


def _with_earlier_edits(text: str, pending: Sequence[LoggedEdit], own: Sequence[LoggedEdit]) -> Text:
    """Keeps the earlier edits that the commits left for later, unless the request itself rewrote them."""
    if applied(None, own).text is not None:
        return text
    replaced = {key for edit in own for key in keys_of(edit.old) - keys_of(edit.new)}
    lacking = [edit for edit in not_yet_in(text, pending, _ANY_TIME) if edit.old and not replaced & keys_of(edit.new)]
    return applied(text, lacking).text


def _related_hunks(first: str, last: str, edits: Sequence[LoggedEdit]) -> str:
    """Keeps the hunks that share a line with the edits, or are too slight to tell."""
    if not all(edit.is_exact for edit in edits):
        return last
    known = {key for edit in edits for key in keys_of(edit.old) | keys_of(edit.new)}
    fragments = [text.strip() for edit in edits for text in (edit.old, edit.new) if text.strip() and "\n" not in text]
    parts = []
    for old, new in hunks_between(first, last, context=1):
        keys = keys_of(old) ^ keys_of(new)
        is_related = not keys or keys & known or any((part in old) != (part in new) for part in fragments)
        parts.append(new if is_related else old)
    return "".join(parts)


def _differing(work: RepositoryWork, start: StartingPoint, texts: dict[str, Text]) -> dict[str, Text]:
    return {path: text for path, text in texts.items() if text != start.text(work, path)}
