"""Defines what a grade depends on, apart from the session itself."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from codeagent_eval.core.model.changes import GitEvidence
from codeagent_eval.core.model.requests import RequestCorrection, RequestReading


class Conditions(Struct, frozen=True, kw_only=True):
    """Holds the circumstances under which a session is analysed and graded."""

    dismissed: frozenset[str] = frozenset()
    """These are the ids of the findings that the user has dismissed. They are listed, and cost nothing."""
    corrections: Mapping[str, RequestCorrection] = {}
    """These are the user's corrections of reactions and verdicts, by the id of the request's step."""
    readings: Sequence[RequestReading] = ()
    """These are a judge's readings of the requests. They replace the rules', and yield to the corrections."""
    git: GitEvidence = GitEvidence()
    """This says which requests were committed or reverted, where the repository is known."""
    check_syntax: bool = True
    """Reading written code for syntax errors and placeholders is slow, so a bulk import does it in a second pass."""
    now: int | None = None
    """This is the time from which silence is measured. `None` means the present."""
