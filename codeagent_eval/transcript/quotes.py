"""Defines how a report quotes the steps that a result cites, redacted and shortened."""

from enum import Enum, auto

from msgspec import Struct


class Style(Enum):
    """Says how a piece of a transcript or of a quote is shown."""

    PROSE = auto()
    CODE = auto()
    DIFF = auto()
    """Only quotes use this. A passage of a diff is `CODE`, and keeps its signs apart from its lines."""
    CAPTION = auto()
    """A caption is in our words, not the session's."""


class QuoteBlock(Struct, frozen=True):
    style: Style
    text: str


class QuotePart(Struct, frozen=True):
    """Holds a message or a tool call."""

    heading: str
    blocks: list[QuoteBlock]
    has_failed: bool = False


class Quote(Struct, frozen=True):
    """Holds one quoted step."""

    gist: str
    parts: list[QuotePart]
    note: str = ""


class Evidence(Struct, frozen=True):
    """Holds all the steps that a report quotes."""

    quotes: dict[int, Quote] = {}
    """They are keyed by the step's number in the result, the most important first."""
    notes: list[str] = []
    """They say what could not be quoted, and why."""
