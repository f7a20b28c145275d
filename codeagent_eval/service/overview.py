"""All that the session list shows."""

from msgspec import Struct

from codeagent_eval.core.model.summary import Summary


class SessionListing(Struct, frozen=True):
    sessions: list[Summary] = []
    current: Summary | None = None
    judged: dict[str, tuple[str, int]] = {}
    """The grade and score of each session's latest result from a model."""
    subagents: dict[str, list[Summary]] = {}
    """Those with a session of their own, by their parent's id."""
    archived: list[Summary] = []
    """Listed or not, so that a change to one is a change to this."""
