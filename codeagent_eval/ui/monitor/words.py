"""Formats the Monitor's times, names and numbers."""

import re
from collections.abc import Iterable

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, dollars, duration, local_time
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.text.projects import distinct_names
from codeagent_eval.monitor.periods import Buckets, Period, Unit

# Each unit has a short pattern for the axis, and a full one.
_PATTERNS = {
    Unit.HOUR: (mark("%H:%M"), mark("%b %d, %H:%M")),
    Unit.DAY: (mark("%b %d"), mark("%a %b %d, %Y")),
    Unit.WEEK: (mark("%b %d, %Y"), mark("Week of %b %d, %Y")),
    Unit.MONTH: (mark("%b %Y"), mark("%B %Y")),
    Unit.YEAR: (mark("%Y"), mark("%Y")),
}
_EMPTY_FRACTION = re.compile(r"\.0+(?!\d)")


def bucket(bars: Buckets, position: int) -> str:
    return local_time(bars.edges[position], tr(_PATTERNS[bars.unit][1]))


def bucket_tick(bars: Buckets, position: int) -> str:
    return local_time(bars.edges[position], tr(_PATTERNS[bars.unit][0]))


def tick(figure: str) -> str:
    """Returns a figure as an axis shows it. A tick is exact, and the mark of an estimate would read as a minus."""
    return _EMPTY_FRACTION.sub("", figure).removeprefix("~")


def before(period: Period) -> str:
    return trn("the day before", "the {n} days before", period.days)


def moment(timestamp: int | None) -> str:
    is_this_year = local_time(timestamp, "%Y") == local_time(now_ms(), "%Y")
    return local_time(timestamp, tr("%b %d, %H:%M") if is_this_year else "%Y-%m-%d")


def in_full(timestamp: int | None) -> str | None:
    """Returns a full date and time, which suits a spreadsheet and sorts correctly."""
    text = local_time(timestamp, "%Y-%m-%d %H:%M:%S")
    return None if text == UNKNOWN else text


def signed_dollars(usd: float | None) -> str:
    if usd is None or abs(usd) < 0.005:
        return dollars(None if usd is None else 0)
    return f"{'+' if usd > 0 else '−'}${abs(usd):,.2f}"


def rate(percentage: float | None) -> str:
    """Formats a percentage, and never rounds it up to 100 or down to 0."""
    if percentage is None:
        return UNKNOWN
    if percentage not in (0, 100):
        percentage = min(max(percentage, 0.1), 99.9)
    return f"{percentage:.1f}%".replace(".0%", "%")


def latency(milliseconds: float | None) -> str:
    if milliseconds is not None and 1000 <= milliseconds < 59_950:
        return tr("{s}s", s=f"{milliseconds / 1000:.1f}")
    return duration(milliseconds)


def sessions(n: int) -> str:
    return trn("{n} session", "{n} sessions", n)


def name(text: str) -> str:
    return one_line(text) or tr("Unknown")


def project_names(paths: Iterable[str]) -> dict[str, str]:
    return {path: one_line(end) or tr("No project recorded") for path, end in distinct_names(paths).items()}
