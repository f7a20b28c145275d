"""Defines what a person's next message says about the agent's work."""

from enum import StrEnum


class Reaction(StrEnum):
    DEFECT = "defect"
    """The message reports that the work is broken, wrong, incomplete or not what was asked."""
    REDIRECT = "redirect"
    """The message steers the work, and names no fault."""
    NONE = "none"
    """The message approves, moves on, asks or answers."""
