"""Words a session's changed files, commits and pushes, for the window and the command line."""

import re
from collections import defaultdict
from collections.abc import Sequence

from codeagent_eval.core.model.changes import (
    Fate,
    FileAction,
    FileChange,
    Gap,
    GapCause,
    LineCounts,
    Push,
    SessionChanges,
    SessionCommit,
)
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import fate_words
from codeagent_eval.core.wording.gap_words import gap_words

_SHORT_HASH = 7
_STEPS_NAMED = 8
_PULL_REQUEST_NUMBER = re.compile(r"/(\d{1,12})/?$")


def listed_fate(fate: Fate | None) -> str:
    """Names the fate for a list of sessions. It is empty where there is nothing to tell."""
    return "" if fate is None or fate in (Fate.UNKNOWN, Fate.NO_CHANGES) else fate_words.name(fate)


def fate_heading(fate: Fate) -> str:
    return tr("Fate unknown") if fate is Fate.UNKNOWN else fate_words.name(fate)


def short_hash(commit_hash: str) -> str:
    return one_line(commit_hash)[:_SHORT_HASH]


def steps(numbers: Sequence[int]) -> str:
    """Names the steps, as in "steps 15, 19". It is empty for none."""
    if not numbers:
        return ""
    named = listed([*numbers[:_STEPS_NAMED], *(["…"] if len(numbers) > _STEPS_NAMED else [])])
    return trn("step {steps}", "steps {steps}", len(numbers), steps=named)


def file_count(files: Sequence[FileChange]) -> str:
    return trn("{n} file", "{n} files", len(files))


def counts(files: Sequence[FileChange]) -> str:
    """Returns the added and removed lines, as in "+12 −3". A zero is left out, since it may only be unknown."""
    added = sum(file.added for file in files)
    removed = sum(file.removed for file in files)
    return " ".join(f"{sign}{count:,}" for sign, count in (("+", added), ("−", removed)) if count)


def file_status(file: FileChange) -> str:
    """Says what happened to a file other than an edit, and whether the log shows all of it."""
    actions = {
        FileAction.ADDED: tr("new file"),
        FileAction.DELETED: tr("deleted file"),
        FileAction.RENAMED: tr("renamed file"),
    }
    parts = [actions.get(file.action), "" if file.complete else tr("diff incomplete")]
    return " · ".join(filter(None, parts))


def file_notes(file: FileChange) -> list[tuple[str, list[int]]]:
    """Returns each sentence that says what the file's diff does not show, with the steps that it is about."""
    notes = gap_notes(file.gaps)
    if file.old_path:
        notes.insert(0, (tr("The file was renamed from {path}.", path=one_line(file.old_path)), []))
    if file.withheld:
        notes.append((tr("The diff is left out, because this kind of file holds secrets."), file.steps))
    if not (notes or file.hunks):
        notes.append((tr("No line was added or removed."), file.steps))
    return notes


def gap_notes(gaps: Sequence[Gap]) -> list[tuple[str, list[int]]]:
    """Returns a sentence for each cause among the gaps, with its steps."""
    by_cause: dict[GapCause, set[int]] = defaultdict(set)
    for gap in gaps:
        by_cause[gap.cause].add(gap.step)
    return [(gap_words(cause), sorted(numbers)) for cause, numbers in by_cause.items()]


def line_flow(lines: LineCounts | None) -> str:
    """Follows the lines from written to surviving. It is empty if there are none, or there is no repository."""
    if lines is None or not lines.written:
        return ""
    parts = [trn("{n} line written", "{n} lines written", lines.written), tr("{n:,} committed", n=lines.committed)]
    if lines.committed:
        parts.append(tr("{n:,} surviving", n=lines.surviving))
    return " → ".join(parts)


def commit_status(commit: SessionCommit, changes: SessionChanges) -> str:
    """Says where the commit stands in the repository."""
    if commit.reverted_by:
        return tr("reverted by {hash}", hash=short_hash(commit.reverted_by))
    if not commit.in_repository:
        return tr("only in the log") if changes.lines is None else tr("not in the repository")
    branch = one_line(changes.default_branch or "", 30) or tr("the default branch")
    return tr("on {branch}", branch=branch) if commit.on_default_branch else tr("not on {branch}", branch=branch)


def push_targets(pushes: Sequence[Push]) -> str:
    """Names each place that was pushed to once, as in "origin/fix-tax". It is empty if the log names none."""
    targets = ("/".join(filter(None, [push.remote, push.branch])) for push in pushes)
    return one_line(listed(dict.fromkeys(filter(None, targets))))


def pull_request_name(url: str) -> str:
    number = _PULL_REQUEST_NUMBER.search(url)
    return tr("Pull request #{n}", n=number[1]) if number else tr("Pull request")
