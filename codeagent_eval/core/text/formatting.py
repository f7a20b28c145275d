"""Formats numbers, times and lists for people to read. An unknown value is a dash, never 0."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from codeagent_eval.core.text import phrases
from codeagent_eval.core.text.grades import round_half_up
from codeagent_eval.core.text.i18n import mark, tr, tr_in
from codeagent_eval.core.text.phrases import Words, phrase

UNKNOWN = "–"


def number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.4f}".rstrip("0").rstrip(".")


def compact(value: int | None) -> str:
    """Returns a count in a short form, such as `12.3k` or `4.5M`."""
    if value is None or value < 10_000:
        return number(value)
    for size, suffix in ((1e3, "k"), (1e6, "M")):
        if value / size < 999.95:
            return f"{value / size:.1f}{suffix}"
    return f"{value / 1e9:,.1f}B"


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round_half_up(value)}%"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < value < 0.001:
        return "<$0.001"
    return f"${value:.3f}" if 0 < value < 0.0095 else f"${value:,.2f}"


def duration(milliseconds: float | None) -> str:
    return str(duration_words(milliseconds))


def duration_words(milliseconds: float | None) -> Words:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 1000:
        return phrase(mark("{n} ms"), n=round_half_up(milliseconds))
    minutes, seconds = divmod(round_half_up(milliseconds / 1000), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return phrase(mark("{d}d {h}h"), d=days, h=hours)
    if hours:
        return phrase(mark("{h}h {m}m"), h=hours, m=minutes)
    return phrase(mark("{m}m {s}s"), m=minutes, s=seconds) if minutes else phrase(mark("{s}s"), s=seconds)


def local_time(timestamp: int | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    if timestamp is None:
        return UNKNOWN
    try:
        moment = datetime.fromtimestamp(timestamp / 1000)
        if pattern.isascii():
            return moment.strftime(pattern)
        # On Windows, strftime refuses a character that the locale cannot encode.
        return re.sub(r"%.", lambda directive: moment.strftime(directive[0]), pattern)
    except (OverflowError, OSError, ValueError):
        return UNKNOWN


def day_start(day: date, days_later: int = 0) -> int:
    """Returns the day's local midnight. A year that some platform cannot convert is clamped to one that all can."""
    midnight = datetime(min(max(day.year, 1972), 2996), day.month, day.day) + timedelta(days_later)
    return round(midnight.timestamp() * 1000)


def short_time(timestamp: int | None) -> str:
    """Returns the time for today, the day for this year, and otherwise the whole date."""
    day = local_time(timestamp, "%Y-%m-%d")
    today = datetime.now().strftime("%Y-%m-%d")
    if day == today:
        return local_time(timestamp, "%H:%M")
    return local_time(timestamp, tr("%b %d")) if day[:4] == today[:4] else day


def listed(items: Iterable[object]) -> str:
    """Joins the items with the language's list separator."""
    return tr_in("between the items of a list", ", ").join(map(str, items))


def labelled(name: str, text: object) -> str:
    return tr("{name}: {text}", name=name, text=text)


def with_parenthetical(text: str, aside: object) -> str:
    """Returns the text followed by `aside` in the language's parentheses."""
    return tr("{text} ({aside})", text=text, aside=aside)


def join_sentences(*sentences: str | None) -> str:
    """Joins the sentences that are not empty."""
    present = list(filter(None, sentences))
    return str(phrases.sentences(*present)) if present else ""


def join_clauses(*clauses: object) -> str:
    """Joins the clauses that are not empty. Chinese separates clauses with another comma than the items of a list."""
    return tr_in("between the clauses of a sentence", ", ").join(filter(None, map(str, clauses)))
