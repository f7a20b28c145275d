"""The steps that a result cites, as a report quotes them: redacted and shortened."""

from enum import Enum, auto

from msgspec import Struct


class Style(Enum):
    """Says how a piece of a transcript or of a quote is shown."""

    PROSE = auto()
    CODE = auto()
    DIFF = auto()
    """Only quotes use this. A passage of a diff is `CODE`, and keeps its signs apart from its lines."""
    CAPTION = auto()
    """Our words, not the session's."""


class QuoteBlock(Struct, frozen=True):
    style: Style
    text: str


class QuotePart(Struct, frozen=True):
    """A message or a tool call."""

    heading: str
    blocks: list[QuoteBlock]
    has_failed: bool = False


class Quote(Struct, frozen=True):
    gist: str
    parts: list[QuotePart]
    note: str = ""


class Evidence(Struct, frozen=True):
    quotes: dict[int, Quote] = {}
    """By the step's number in the result, the most telling first."""
    notes: list[str] = []
    """What could not be quoted, and why."""
