"""Turns the difference between two texts into the steps of a solution."""

import difflib
from collections.abc import Iterator

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.lab.cases.case import CaseStep
from codeagent_eval.lab.cases.from_session.logged_edits import Text
from codeagent_eval.lab.cases.meanings import step_for_edit

_MOST_LINES_COMPARED = 20_000
_MOST_EDITS = 25


def steps_between(path: str, first: Text, last: Text) -> list[CaseStep]:
    """Returns edits where each fits in only one place, and otherwise a write of the whole file."""
    if last is None:
        return [step_for_edit(Edit(path, ChangeAction.DELETE))]
    hunks = [(old, new) for old, new in hunks_between(first, last, context=3) if old != new] if first else []
    text = first or ""
    for old, new in hunks[:_MOST_EDITS]:
        text = text.replace(old, new) if old else text
    if hunks and text == last:
        return [step_for_edit(Edit(path, ChangeAction.EDIT, old, new)) for old, new in hunks]
    return [step_for_edit(Edit(path, ChangeAction.WRITE, new=last))]


def hunks_between(first: str, last: str, context: int) -> Iterator[tuple[str, str]]:
    """Yields pairs of old and new text that add up to the two texts. The pairs between hunks are equal."""
    old, new = first.splitlines(keepends=True), last.splitlines(keepends=True)
    if max(len(old), len(new)) > _MOST_LINES_COMPARED:
        yield first, last
        return
    done = 0
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        same = "".join(old[done : group[0][1]])
        yield same, same
        done = group[-1][2]
        yield "".join(old[group[0][1] : done]), "".join(new[group[0][3] : group[-1][4]])
    yield "".join(old[done:]), "".join(old[done:])
