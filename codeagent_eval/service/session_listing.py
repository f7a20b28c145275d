"""Defines what the session list shows. It is apart from `sessions` so that the first paint loads no database."""

from msgspec import Struct

from codeagent_eval.core.model.summary import StoredSummaries, Summary


class SessionListing(Struct, frozen=True):
    """Holds all that the session list shows. `Sessions.listing` returns it."""

    sessions: list[Summary] = []
    current: Summary | None = None
    judged: dict[str, tuple[str, int]] = {}
    """It holds the grade and score of each session's latest result from a model."""
    subagents: dict[str, list[Summary]] = {}
    """It holds the sub-agents that have a session of their own, by their parent's id."""
    archived: list[Summary] = []
    stored: StoredSummaries = {}
    """It holds every session, listed or not. The Monitor adds these up, so a change to any makes a listing unequal."""
