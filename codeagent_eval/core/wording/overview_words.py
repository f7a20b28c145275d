"""Words the Overview, for the window, the terminal and the exported page."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from codeagent_eval.core.model.costs import Cost, cost_legend
from codeagent_eval.core.model.overview import (
    CostlyRequest,
    Measure,
    OpenSession,
    Overview,
    Performer,
    PeriodFigures,
    Share,
    Trend,
)
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, duration, join_sentences, listed, number, short_time
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.text.projects import name_of_project
from codeagent_eval.core.wording import live_words

_TITLES = {
    Measure.SPEND: mark("Spend"),
    Measure.FIRST_TRY: mark("Worked first time"),
    Measure.REWORK: mark("Rework cost"),
    Measure.SHIPPED: mark("Shipped"),
}
_MEANINGS = {
    Measure.SPEND: mark("Each request at its model's API list price. A subscription may cost you less."),
    Measure.FIRST_TRY: mark(
        "Of the finished requests that changed something and were not themselves a fix, the share that did not fail "
        "and in which you reported no defect."
    ),
    Measure.REWORK: mark("This is the list price of the requests that began with a defect report."),
    Measure.SHIPPED: mark(
        "Of the sessions whose work can be traced in its repository, the share that has reached the default branch."
    ),
}
_ARROWS = {Trend.UP: "↑", Trend.DOWN: "↓"}


class FigureWords(NamedTuple):
    measure: Measure
    title: str
    value: str
    note: str
    comparison: str
    """This gives the period before, with an arrow if the counts show a change. It is "" for all time."""
    has_arrow: bool
    is_better: bool | None
    """This is `None` with no arrow, and for money, which also rises and falls with the amount of work."""
    meaning: str


class PerformerColumn(NamedTuple):
    title: str
    text: Callable[[Performer], str]
    value: Callable[[Performer], float | None]
    meaning: str = ""


def title(measure: Measure) -> str:
    return tr(_TITLES[measure])


def headline(overview: Overview) -> str:
    """Returns the conclusion: what went wrong, what that cost, and whether it is getting better."""
    trend = {
        Trend.UP: tr("More works first time than before."),
        Trend.DOWN: tr("Less works first time than before."),
        None: "",
    }
    return join_sentences(_conclusion(overview.period), trend[overview.trends.first_try])


def extent(figures: PeriodFigures) -> str:
    sessions = trn("{n} session", "{n} sessions", figures.sessions)
    return f"{sessions} · {trn('{n} request', '{n} requests', figures.requests)}"


def days(figures: PeriodFigures) -> str:
    if figures.since is None:
        return tr("All time")
    if figures.since == figures.until:
        return str(figures.since)
    return tr("{first} to {last}", first=figures.since, last=figures.until)


def subject(overview: Overview) -> str:
    """Names the period and any project. A project's path is left out, since it shows the user's own folders."""
    project = overview.project and one_line(name_of_project(overview.project))
    return " · ".join(filter(None, (days(overview.period), project)))


def figures(overview: Overview) -> list[FigureWords]:
    trends = overview.trends
    return [
        _figure(overview, Measure.SPEND, trends.spend),
        _figure(overview, Measure.FIRST_TRY, trends.first_try),
        _figure(overview, Measure.REWORK, trends.rework),
        _figure(overview, Measure.SHIPPED, trends.shipped),
    ]


def comparison_note(overview: Overview) -> str:
    """Explains "before", the arrows, and the marks on the costs."""
    legend = cost_legend(cost for cost in (overview.period.spend, overview.period.rework) if cost)
    if overview.before is None:
        return join_sentences(*legend)
    if overview.before.is_empty:
        return join_sentences(
            tr("There are no sessions from {days} to compare with.", days=days(overview.before)), *legend
        )
    note = tr(
        "“Before” is {days}. An arrow appears only where the counts can show a change.", days=days(overview.before)
    )
    return join_sentences(note, *legend)


def fix_summary(request: CostlyRequest) -> str:
    fixes = trn("{n} fix", "{n} fixes", request.fixes)
    return f"{fixes} · {duration(request.duration_ms)}" if request.duration_ms else fixes


def complaint(request: CostlyRequest) -> str:
    return request.complaint and tr("You then said: “{quote}”", quote=request.complaint)


def prompt(request: CostlyRequest) -> str:
    return request.prompt or tr("Request {n}", n=request.number)


def origin(request: CostlyRequest) -> str:
    when = request.started_at and short_time(request.started_at)
    return one_line(" · ".join(str(part) for part in (request.project, request.model, when) if part))


def place(request: CostlyRequest) -> str:
    return tr("request {n} of {session}", n=request.number, session=request.session_id)


def open_sessions(overview: Overview) -> str:
    return live_words.counts(len(overview.waiting), len(overview.running))


def state(session: OpenSession) -> str:
    return tr(live_words.WAITS[session.waiting_for]) if session.waiting_for else live_words.state(session)


def whereabouts(session: OpenSession) -> str:
    return one_line(" · ".join(filter(None, (session.project, session.agent_name, short_time(session.updated_at)))))


def performer_columns() -> list[PerformerColumn]:
    """Returns the columns that follow the name of a model or an agent."""
    return [
        PerformerColumn(tr("Requests"), lambda row: number(row.requests), lambda row: row.requests),
        PerformerColumn(
            tr("Worked first time"),
            lambda row: _share_of(row.first_try),
            lambda row: row.first_try.rate,
            tr(_MEANINGS[Measure.FIRST_TRY]),
        ),
        PerformerColumn(
            tr("95% interval"),
            lambda row: _interval(row.first_try),
            lambda row: row.first_try.interval[0] if row.first_try.interval else None,
        ),
        PerformerColumn(
            tr("Shipped"),
            lambda row: _share_of(row.shipped),
            lambda row: row.shipped.rate,
            tr(_MEANINGS[Measure.SHIPPED]),
        ),
        PerformerColumn(
            tr("Rework"),
            lambda row: row.rework.text,
            lambda row: row.rework.usd,
            tr("The cost of putting its work right, whichever model did that."),
        ),
        PerformerColumn(
            tr("Per accepted request"),
            lambda row: _cost(row.cost_per_accepted),
            lambda row: row.cost_per_accepted.usd if row.cost_per_accepted else None,
            tr("All that its changes and their rework cost, divided by the number that ended accepted or verified."),
        ),
    ]


def ranking(rows: Sequence[Performer]) -> str:
    """Names the row with the surest lead, and only over those whose intervals do not overlap its own."""
    rated = [row for row in rows if row.key and row.first_try.interval]
    if len(rated) < 2:
        return tr("Fewer than two have finished a change, so there is nothing to compare.")
    leader = max(rated, key=lambda row: row.first_try.interval or ())
    behind = [row.name for row in rated if row.key in leader.ahead_of]
    if not behind:
        return tr("No winner: the intervals overlap.")
    if len(behind) == len(rated) - 1:
        return tr("{name} worked first time most often.", name=leader.name)
    return tr(
        "No overall winner. {name} worked first time more often than {others}, but its interval overlaps the rest.",
        name=leader.name,
        others=listed(behind),
    )


def ranking_note(rows: Sequence[Performer]) -> str:
    caveat = tr("The tasks differed, so this is no controlled test. The Lab can give each the same tasks.")
    return join_sentences(caveat if len(rows) > 1 else "", tr("The cost per accepted request includes its rework."))


def _conclusion(period: PeriodFigures) -> str:
    spent = period.spend.usd if period.spend else None
    missed = period.first_try.of - period.first_try.count
    if spent and period.rework.usd:
        share = _percentage(min(1, period.rework.usd / spent))
        return tr("Putting faulty work right took {share} of your spend.", share=share)
    if period.rework_requests:
        return trn(
            "{n} request went into putting faulty work right.",
            "{n} requests went into putting faulty work right.",
            period.rework_requests,
        )
    if missed:
        return trn("{n} change did not work first time.", "{n} changes did not work first time.", missed)
    return tr("Nothing had to be put right.") if period.first_try.of else tr("No request has finished a change.")


def _figure(overview: Overview, measure: Measure, trend: Trend | None) -> FigureWords:
    value, note = _value_and_note(overview.period, measure)
    comparison = ""
    if overview.before and not overview.before.is_empty:
        earlier, _ = _value_and_note(overview.before, measure)
        if trend:
            comparison = tr("{arrow} from {value} before", arrow=_ARROWS[trend], value=earlier)
        elif earlier != UNKNOWN:
            comparison = tr("{value} before", value=earlier)
    is_better = trend is Trend.UP if trend and measure in (Measure.FIRST_TRY, Measure.SHIPPED) else None
    return FigureWords(measure, title(measure), value, note, comparison, bool(trend), is_better, tr(_MEANINGS[measure]))


def _value_and_note(period: PeriodFigures, measure: Measure) -> tuple[str, str]:
    if measure is Measure.SPEND:
        return _cost(period.spend), (period.spend.marks or tr("API list price")) if period.spend else tr("not recorded")
    if measure is Measure.REWORK:
        fixes = trn("{n} fix", "{n} fixes", period.rework_requests)
        return period.rework.text, f"{fixes} · {duration(period.rework_ms)}" if period.rework_ms else fixes
    if measure is Measure.FIRST_TRY:
        share = period.first_try
        note = tr(
            "{count:,} of {n:,} · 95% interval {interval}", count=share.count, n=share.of, interval=_interval(share)
        )
        return _percentage(share.rate), note if share.of else tr("no finished change")
    share = period.shipped
    note = trn(
        "{count:,} of {n} session traced in git", "{count:,} of {n} sessions traced in git", share.of, count=share.count
    )
    return _percentage(share.rate), note if share.of else tr("no session could be traced in git")


def _cost(cost: Cost | None) -> str:
    return cost.text if cost else UNKNOWN


def _percentage(rate: float | None) -> str:
    """Formats a rate, and never rounds it to all or to none."""
    if rate is None:
        return UNKNOWN
    if 0 < rate < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= rate < 1 else f"{rate:.0%}"


def _share_of(share: Share) -> str:
    return tr("{rate} of {n:,}", rate=_percentage(share.rate), n=share.of) if share.of else UNKNOWN


def _interval(share: Share) -> str:
    return f"{100 * share.interval[0]:.0f}–{share.interval[1]:.0%}" if share.interval else UNKNOWN
