"""Names the window's pages."""

from enum import StrEnum


class PageId(StrEnum):
    OVERVIEW = "overview"
    SESSIONS = "sessions"
    MONITOR = "monitor"
    COMPARE = "compare"
    LAB = "lab"
