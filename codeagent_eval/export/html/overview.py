"""Writes the Overview as one HTML page."""

from collections.abc import Iterator, Sequence

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.lessons import Lesson
from codeagent_eval.core.model.marked_dates import DateComparison
from codeagent_eval.core.model.overview import CostlyRequest, OpenSession, Overview, Performer
from codeagent_eval.core.text.formatting import labelled, local_time
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import date_words, lesson_words, overview_words
from codeagent_eval.core.wording.overview_words import FigureWords
from codeagent_eval.export.html.document import aside_note, document, masthead, section
from codeagent_eval.export.html.markup import Content, Markup, tag

_TONES = {True: ".change.passed", False: ".change.failed", None: ""}


def overview_page(overview: Overview) -> str:
    return document(f"{tr('Overview')} · {overview_words.subject(overview)}", _sections(overview))


def _sections(overview: Overview) -> Iterator[Content]:
    figures = overview_words.figures(overview)
    yield masthead(overview_words.headline(overview))
    yield tag("p.muted", f"{overview_words.subject(overview)} · {overview_words.extent(overview.period)}")
    yield tag(
        "section",
        tag("dl.figures.four", map(_figure, figures)),
        tag("p.muted.small.caption", overview_words.comparison_note(overview)),
    )
    if open_sessions := [*overview.waiting, *overview.running]:
        yield section(overview_words.open_sessions(overview), "", _rows(map(_open_session, open_sessions)))
    if overview.lessons:
        yield section(tr("What to change"), "", _rows(map(_lesson, overview.lessons)))
    if overview.costliest:
        yield section(tr("Cost most to put right"), "", _rows(map(_costly_request, overview.costliest)))
    if overview.models:
        tables = [_performers(tr("Model"), overview.models), _performers(tr("Agent"), overview.agents)]
        note = tag("p.muted.small.caption", overview_words.ranking_note(overview.models))
        yield section(tr("Which model is worth it"), "", [tables, note])
    if overview.dates:
        caution = tag("p.muted.small.caption", date_words.caution())
        yield section(tr("Before and since"), "", [map(_marked_date, overview.dates), caution])
    meanings = [tag("p", labelled(words.title, words.meaning)) for words in figures]
    yield tag("footer", meanings, tag("p", tr("Exported on {time}, with secrets redacted.", time=local_time(now_ms()))))


def _rows(rows: Content) -> Markup:
    return tag("div.card.rows", rows)


def _figure(words: FigureWords) -> Markup:
    comparison = words.comparison and tag(f"dd.detail{_TONES[words.is_better]}", words.comparison)
    return tag("div", tag("dt", words.title), tag("dd", words.value), tag("dd.detail", words.note), comparison)


def _open_session(session: OpenSession) -> Markup:
    state = tag("span.chip", overview_words.state(session))
    return tag("article", tag("div.heading", state, session.title, aside_note(overview_words.whereabouts(session))))


def _lesson(lesson: Lesson) -> Markup:
    wasted = lesson_words.wasted(lesson)
    sessions = trn("{n} session", "{n} sessions", len(lesson.sessions))
    facts = " · ".join(filter(None, (lesson.project, sessions, wasted and tr("{amount} wasted", amount=wasted))))
    effect = labelled(lesson_words.verdict(lesson.effect), lesson_words.counts(lesson.effect)) if lesson.effect else ""
    return tag(
        "article",
        tag("h3", lesson_words.problem(lesson)),
        tag("pre", tag("code", lesson.rule)),
        effect and tag("p", effect),
        tag("p.muted.small", facts),
    )


def _costly_request(request: CostlyRequest) -> Markup:
    facts = (overview_words.fix_summary(request), overview_words.origin(request), overview_words.place(request))
    return tag(
        "article",
        tag("div.priced", tag("h3", overview_words.prompt(request)), tag("b", request.cost.text)),
        tag("p", overview_words.complaint(request)),
        tag("p.muted.small", " · ".join(filter(None, facts))),
    )


def _performers(heading: str, rows: Sequence[Performer]) -> Markup:
    columns = overview_words.performer_columns()
    cells = [[row.name, *(column.text(row) for column in columns)] for row in rows]
    return _table(tag("p", overview_words.ranking(rows)), [heading, *(column.title for column in columns)], cells)


def _marked_date(comparison: DateComparison) -> Markup:
    titles = [date_words.day_and_project(comparison.date), *date_words.side_titles(comparison), ""]
    figures = date_words.figures(comparison)
    cells = [[figure.name, figure.before, figure.since, date_words.verdict(figure.verdict)] for figure in figures]
    return _table(tag("h3", comparison.date.note), titles, cells)


def _table(introduction: Markup, titles: list[str], rows: list[list[str]]) -> Markup:
    head = tag("thead", tag("tr", (tag("th", title, scope="col") for title in titles)))
    body = (tag("tr", tag("th", name, scope="row"), (tag("td", cell) for cell in cells)) for name, *cells in rows)
    return tag("div.card.wide", introduction, tag("table", head, tag("tbody", body)))
