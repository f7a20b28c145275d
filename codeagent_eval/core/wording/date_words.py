"""Words a marked date, and how the figures differ before and since."""

from collections.abc import Callable
from typing import NamedTuple

from codeagent_eval.core.model.marked_dates import (
    DAYS_BEFORE,
    ChangeVerdict,
    DateComparison,
    FigureChange,
    MarkedDate,
    Ratio,
)
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.projects import name_of_project


class FigureWords(NamedTuple):
    name: str
    before: str
    since: str
    verdict: ChangeVerdict


def day_and_project(date: MarkedDate) -> str:
    project = one_line(name_of_project(date.project)) if date.project else tr("All projects")
    return f"{formatting.local_time(date.at, '%Y-%m-%d')} · {project}"


def figures(comparison: DateComparison) -> list[FigureWords]:
    return [
        _figure(tr("First-try rate"), comparison.first_try_rate, _rate),
        _figure(tr("Rework share"), comparison.rework_share, _share_of_cost),
        _figure(tr("Cost per request"), comparison.cost_per_request, _cost_per_request),
    ]


def side_titles(comparison: DateComparison) -> tuple[str, str]:
    return (
        trn("Before: {n} session", "Before: {n} sessions", len(comparison.sessions_before)),
        trn("Since: {n} session", "Since: {n} sessions", len(comparison.sessions_since)),
    )


def verdict(value: ChangeVerdict) -> str:
    return {
        ChangeVerdict.BETTER: tr("Better"),
        ChangeVerdict.WORSE: tr("Worse"),
        ChangeVerdict.NO_CHANGE: tr("About the same"),
        ChangeVerdict.TOO_EARLY: tr("Too early to tell"),
    }[value]


def caution() -> str:
    return tr(
        "“Before” is the {n} days up to the date. The tasks differed too, so a change is no proof.", n=DAYS_BEFORE
    )


def _figure(name: str, change: FigureChange, words: Callable[[float, Ratio], str]) -> FigureWords:
    before, since = (
        formatting.UNKNOWN if side.value is None else words(side.value, side) for side in (change.before, change.since)
    )
    return FigureWords(name, before, since, change.verdict)


def _rate(value: float, ratio: Ratio) -> str:
    count = tr("{part} of {whole}", part=formatting.number(ratio.part), whole=formatting.number(ratio.whole))
    return formatting.with_parenthetical(formatting.percent(100 * value), count)


def _share_of_cost(value: float, ratio: Ratio) -> str:
    count = tr("{part} of {whole}", part=formatting.dollars(ratio.part), whole=formatting.dollars(ratio.whole))
    return formatting.with_parenthetical(formatting.percent(100 * value), count)


def _cost_per_request(value: float, ratio: Ratio) -> str:
    count = trn("{n} request", "{n} requests", round(ratio.whole))
    return formatting.with_parenthetical(formatting.dollars(value), count)
