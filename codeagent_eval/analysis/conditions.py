"""What a grade depends on beside the session itself."""

from msgspec import Struct


class Conditions(Struct, frozen=True, kw_only=True):
    dismissed: frozenset[str] = frozenset()
    """The ids of the findings that the user has dismissed. They are listed, and cost nothing."""
    check_syntax: bool = True
    """Reading written code for syntax errors and placeholders is slow, so a bulk import does it in a second pass."""
    now: int | None = None
    """The time by which silence is measured. `None` is the present."""
