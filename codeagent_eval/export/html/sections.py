"""Builds the body of the HTML report."""

from collections.abc import Iterable, Iterator

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import DimensionScore, Evaluation, Remark, Review, SubMetric
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict, VerdictKind
from codeagent_eval.core.text.formatting import join_sentences, listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import request_words, result_words
from codeagent_eval.export import contents
from codeagent_eval.export.html import charts
from codeagent_eval.export.html.document import aside_note, masthead, section
from codeagent_eval.export.html.markup import Content, Markup, join, tag
from codeagent_eval.transcript.quotes import Evidence, Quote, QuoteBlock, QuotePart, Style

_DIFF_LINES = {"+": "ins", "-": "del"}
_VERDICT_TONES = {
    VerdictKind.NEEDED_FIX: "major",
    VerdictKind.FAILED: "failed",
    VerdictKind.UNVERIFIED: "minor",
    VerdictKind.ACCEPTED: "passed",
    VerdictKind.VERIFIED: "passed",
}


class Sections:
    """Builds the sections of one report. `all` yields them in order."""

    def __init__(self, result: Evaluation, evidence: Evidence) -> None:
        self._result = result
        self._evidence = evidence

    def all(self) -> Iterator[Markup]:
        result = self._result
        evidence = self._evidence
        yield masthead(contents.title(result))
        yield tag("section.card.overview", self._overview(), charts.radar(result))
        yield _pairs("dl.figures", contents.statistics(result))
        if result.requests:
            yield section(tr("Requests"), "", tag("div.card.rows", map(self._request, result.requests)))
        if result.findings:
            cards = tag("div.card.rows", map(self._finding, result.counted_findings))
            yield section(tr("Findings"), result_words.finding_totals(result.findings), cards)
        if suggestions := contents.suggestions(result):
            yield section(tr("Suggestions"), "", tag("div.card", _list(suggestions)))
        if result.reviewers:
            agreement = result_words.consensus(result.consensus) if result.consensus else ""
            yield section(tr("Reviewers"), agreement, tag("div.columns", map(self._review, result.reviewers)))
        if result.metrics:
            yield section(tr("Dimensions"), "", tag("div.columns", map(self._dimension, result.metrics)))
        if result.code_check:
            errors = contents.syntax_errors(result.code_check)
            totals = tag("p", result_words.code_check_totals(result.code_check))
            yield section(tr("Code check"), "", tag("div.card", totals, _list(errors) if errors else None))
        if evidence.quotes or evidence.notes:
            quotes = [self._quote(step, quote) for step, quote in sorted(evidence.quotes.items())]
            aside = tr("Shortened, with secrets redacted") if quotes else ""
            yield section(tr("Evidence"), aside, [_notes(evidence.notes), quotes])
        yield tag("footer", _pairs("dl", contents.provenance(result)))

    def _overview(self) -> Markup:
        result = self._result
        outcome = self._result.outcome
        ending = join_sentences(*kinds.ending(outcome, result.capped_by)[1 if outcome else 0 :])
        if outcome:
            steps = self._steps([outcome.step] if outcome.step else [])
            headline = [
                tag("h2", kinds.outcome_title(outcome)),
                tag("p", kinds.outcome_meaning(outcome), steps),
            ]
        else:
            headline = [tag("h2", result_words.overall(result))]
        headline.append(tag("p.muted", result_words.method(result)))
        texts = (contents.headline(result), ending, result.ai_summary or result.unscored_reason)
        paragraphs = (tag("p", text) for text in texts if text)
        top = tag("div.verdict", charts.ring(result), tag("div", headline))
        return tag("div", top, paragraphs, _notes(contents.notes(result)))

    def _request(self, request: RequestVerdict) -> Markup:
        chip = tag("span.chip", request_words.verdict_label(request.verdict))
        title = tag("h3", tr("Request {n}", n=request.number))
        return tag(
            f"article.{_VERDICT_TONES.get(request.verdict, 'info')}",
            tag("div.heading", chip, title, aside_note(" · ".join(request_words.facts(request)))),
            tag("p", request.prompt, self._steps([request.step])),
            tag("p.muted", request_words.explanation(request), self._steps(request.judge_steps)),
        )

    def _finding(self, finding: Finding) -> Markup:
        css_class = "dismissed" if finding.dismissed else finding.severity.value
        title = tag("h3", kinds.title(finding.kind))
        return tag(
            f"article.{css_class}",
            tag(
                "div.heading",
                tag("span.chip", contents.severity_label(finding)),
                title,
                aside_note(result_words.cost_of(finding)),
            ),
            tag("p", kinds.message(finding), self._steps(finding.steps)),
            tag("p.muted", kinds.suggestion(finding)),
        )

    def _review(self, review: Review) -> Markup:
        verdict = "passed" if review.passed else "failed"
        state = verdict if review.error is None else "silent"
        score = None if review.score is None else tag("b.aside", str(review.score))
        return tag(
            f"article.card.{state}",
            tag("div.heading", tag("span.chip", result_words.verdict(review)), tag("h3", review.name), score),
            tag("p.muted.small", review.model),
            tag("p", review.error or review.summary),
            self._remarks(tr("Concerns"), review.concerns),
            self._remarks(tr("Findings"), review.findings),
        )

    def _remarks(self, title: str, remarks: list[Remark]) -> Content:
        if not remarks:
            return None
        return [tag("h4", title), _list(map(self._remark, remarks))]

    def _remark(self, remark: Remark) -> Content:
        quote = tag("pre", tag("code", remark.quote)) if remark.quote else None
        warning = tag("p.muted.small", result_words.dropped_quote(remark)) if remark.quote_dropped else None
        return [remark.text, self._steps(remark.steps), quote, warning]

    def _dimension(self, metric: DimensionScore) -> Markup:
        is_scored = metric.score is not None
        score = tag(f"b.aside.{charts.grade_class(metric.score)}", str(metric.score) if is_scored else tr("Unscored"))
        reasons = contents.reasons(self._result, metric)
        return tag(
            "article.card",
            tag("div.heading", tag("h3", result_words.dimension(metric.dimension)), score),
            charts.bar(metric.score),
            tag(
                "p.muted.small",
                tr("Weight {weight:.0%} · {tier}", weight=metric.weight, tier=result_words.tier(metric.source)),
            ),
            _list(map(self._remark, reasons)) if reasons else None,
            tag("table", map(self._sub_metric, metric.sub_metrics)) if metric.sub_metrics else None,
        )

    def _sub_metric(self, part: SubMetric) -> Markup:
        name = tag("th", part.name, self._steps(part.steps), scope="row")
        return tag("tr", name, tag("td", contents.value_and_score(part)))

    def _quote(self, step: int, quote: Quote) -> Markup:
        cited_by = listed(contents.cited_by(self._result, step))
        summary = tag("summary", tag("b", tr("Step {n}", n=step)), tag("span.gist", quote.gist), aside_note(cited_by))
        # A link to something inside folded details unfolds them.
        body = tag("div", map(_part, quote.parts), quote.note and tag("p.muted.small", quote.note), id=f"step-{step}")
        return tag("details.card", summary, body, open=contents.starts_expanded(self._result, step))

    def _steps(self, steps: list[int]) -> Content:
        cited = contents.citation(steps, self._evidence.quotes, lambda step: tag("a", str(step), href=f"#step-{step}"))
        return join(" ", tag("span.steps", Markup(cited))) if cited else None


def _list(items: Iterable[Content]) -> Markup:
    return tag("ul", (tag("li", item) for item in items))


def _notes(notes: list[str]) -> Content:
    return tag("div.notes", (tag("p", note) for note in notes)) if notes else None


def _pairs(name: str, pairs: dict[str, str]) -> Markup:
    return tag(name, (tag("div", tag("dt", key), tag("dd", value)) for key, value in pairs.items()))


def _part(part: QuotePart) -> Content:
    return [tag("h4.failed" if part.has_failed else "h4", part.heading), map(quoted_block, part.blocks)]


def quoted_block(block: QuoteBlock) -> Markup:
    if block.style is Style.DIFF:
        return tag("pre", (tag(_DIFF_LINES.get(line[:1], "span"), line, "\n") for line in block.text.split("\n")))
    return tag({Style.PROSE: "blockquote", Style.CODE: "pre", Style.CAPTION: "p.muted.small"}[block.style], block.text)
