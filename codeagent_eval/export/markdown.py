"""Writes the Markdown report, sized for a pull request comment. All text from a session or a model is escaped."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import DimensionScore, Evaluation, Review, SubMetric
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import one_line, utf16_length
from codeagent_eval.core.text.formatting import join_clauses, join_sentences, labelled, listed, with_parenthetical
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.core.wording import request_words, result_words
from codeagent_eval.export import contents
from codeagent_eval.export.markdown_text import code, escape, fenced
from codeagent_eval.transcript.quotes import Evidence, Quote, QuoteBlock, Style

COMMENT_LIMIT = 65_536
_SHORTENED_TEXT = 1000


def to_markdown(result: Evaluation, evidence: Evidence) -> str:
    """Returns the report, with fewer quotes and shorter lists if it would not fit in a comment."""
    report = _Report(result, evidence, None).text()
    max_quotes = 100
    while utf16_length(report) >= COMMENT_LIMIT and max_quotes:
        max_quotes = max_quotes * 4 // 5
        report = _Report(result, evidence, max_quotes).text()
    while utf16_length(report) >= COMMENT_LIMIT:  # No quotes are left, so this cannot cut a code fence.
        report = report[: report.rindex("\n", 0, len(report) * 9 // 10) + 1]
    return report


class _Report:
    def __init__(self, result: Evaluation, evidence: Evidence, max_quotes: int | None) -> None:
        """Takes `max_quotes`, which also limits the length of each list. With `None`, nothing is shortened."""
        self._result = result
        self._notes = evidence.notes
        self._max_quotes = max_quotes
        self._quotes = dict(islice(evidence.quotes.items(), max_quotes))
        # One page may hold several reports.
        self._anchor = f"step-{zlib.crc32(result.id.encode()):08x}"

    def text(self) -> str:
        return (
            "\n\n".join(filter(None, [*self._overview(), *self._details(), *self._evidence(), self._footer()])) + "\n"
        )

    def _overview(self) -> Iterator[str]:
        result = self._result
        yield f"# {self._escaped(contents.title(result))}"
        yield f"**{escape(result_words.overall(result))}** · {self._escaped(result_words.method(result))}"
        yield escape(contents.headline(result))
        ending = escape(join_sentences(*kinds.ending(result.outcome, result.capped_by)))
        yield self._with_steps(ending, [result.outcome.step] if result.outcome and result.outcome.step else [])
        yield self._escaped(result.ai_summary or result.unscored_reason or "")
        shortened_note = (
            []
            if self._max_quotes is None
            else [tr("This report is shortened to fit a comment. The HTML report is complete.")]
        )
        yield self._bullets(map(self._escaped, [*shortened_note, *contents.notes(result)]))
        figures = contents.statistics(result)
        yield _table(list(figures), [[escape(value) for value in figures.values()]])
        yield f"## {tr('Scores')}"
        yield _table(
            [tr("Dimension"), tr("Score"), tr("Weight"), tr("Scored by")],
            [
                [
                    self._escaped(result_words.dimension(metric.dimension)),
                    formatting.number(metric.score),
                    f"{metric.weight:.0%}",
                    result_words.tier(metric.source),
                ]
                for metric in result.metrics
            ],
        )

    def _details(self) -> Iterator[str]:
        result = self._result
        if result.requests:
            yield f"## {tr('Requests')}"
            yield self._bullets(map(self._request, result.requests))
        if result.findings:
            yield f"## {tr('Findings')}"
            yield self._bullets(map(self._finding, result.counted_findings))
        if suggestions := contents.suggestions(result):
            yield f"## {tr('Suggestions')}"
            yield self._bullets(map(self._escaped, suggestions))
        if result.reviewers:
            yield f"## {tr('Reviewers')}"
            yield result_words.consensus(result.consensus) if result.consensus else ""
            for review in result.reviewers:
                yield from self._review(review)
        if dimensions := [block for metric in result.metrics for block in self._dimension(metric)]:
            yield from [f"## {tr('Dimensions')}", *dimensions]
        if result.code_check:
            yield f"## {tr('Code check')}"
            yield result_words.code_check_totals(result.code_check)
            yield self._bullets(map(self._escaped, contents.syntax_errors(result.code_check)))

    def _request(self, request: RequestVerdict) -> str:
        verdict = f"**{request.number} · {escape(request_words.verdict_label(request.verdict))}**"
        facts = [self._steps([request.step]), *map(escape, request_words.facts(request))]
        heading = with_parenthetical(verdict, tr_in("between the parts of an aside", "; ").join(facts))
        return labelled(heading, self._escaped(f"{request.prompt} → {request_words.explanation(request)}"))

    def _finding(self, finding: Finding) -> str:
        facts = [
            contents.severity_label(finding).lower(),
            self._steps(finding.steps),
            escape(result_words.cost_of(finding)),
        ]
        words = self._escaped(f"{kinds.message(finding)} → {kinds.suggestion(finding)}")
        aside = tr_in("between the parts of an aside", "; ").join(filter(None, facts))
        return labelled(with_parenthetical(f"**{escape(kinds.title(finding.kind))}**", aside), words)

    def _review(self, review: Review) -> Iterator[str]:
        verdict = join_clauses(result_words.verdict(review), "" if review.score is None else review.score)
        yield f"### {labelled(self._escaped(review.name), verdict)}"
        yield " · ".join(filter(None, [code(review.model[:200]), self._escaped(review.error or review.summary or "")]))
        remarks = [(tr("Concern: {text}", text=remark.text), remark.steps) for remark in review.concerns]
        remarks += [(remark.text, remark.steps) for remark in review.findings]
        yield self._bullets(self._with_steps(self._escaped(text), steps) for text, steps in remarks)

    def _dimension(self, metric: DimensionScore) -> Iterator[str]:
        reasons = contents.reasons(self._result, metric)
        if metric.score is not None and (reasons or metric.sub_metrics):
            heading = f"**{labelled(self._escaped(result_words.dimension(metric.dimension)), metric.score)}**"
            yield " · ".join([heading, *map(self._sub_metric, metric.sub_metrics)])
            yield self._bullets(map(self._escaped, reasons))

    def _sub_metric(self, part: SubMetric) -> str:
        return self._with_steps(self._escaped(labelled(part.name, contents.value_and_score(part))), part.steps)

    def _evidence(self) -> Iterator[str]:
        if self._quotes or self._notes:
            yield f"## {tr('Evidence')}"
        yield from map(escape, self._notes)
        for step, quote in sorted(self._quotes.items()):
            yield from self._quote(step, quote)

    def _quote(self, step: int, quote: Quote) -> Iterator[str]:
        # The blank lines between these make the summary Markdown, which is what `escape` is for.
        state = " open" if contents.starts_expanded(self._result, step) else ""
        yield f'<a id="{self._anchor}-{step}"></a>'
        yield f"<details{state}><summary>"
        yield f"**{tr('Step {n}', n=step)}** · {self._escaped(listed(contents.cited_by(self._result, step)))}"
        yield "</summary>"
        for part in quote.parts:
            yield f"**{escape(part.heading)}**"
            yield from map(_block, part.blocks)
        yield escape(quote.note)
        yield "</details>"

    def _footer(self) -> str:
        lines = (f"- {labelled(name, code(value[:200]))}" for name, value in contents.provenance(self._result).items())
        return "---\n\n" + "\n".join(lines)

    def _escaped(self, text: str) -> str:
        return escape(text if self._max_quotes is None else one_line(text, _SHORTENED_TEXT))

    def _steps(self, steps: list[int]) -> str:
        return contents.citation(steps, self._quotes, lambda step: f"[{step}](#{self._anchor}-{step})")

    def _with_steps(self, words: str, steps: list[int]) -> str:
        return with_parenthetical(words, self._steps(steps)) if steps else words

    def _bullets(self, lines: Iterable[str]) -> str:
        all_lines = list(lines)
        kept = all_lines if self._max_quotes is None else all_lines[: 3 * self._max_quotes + 5]
        more = [tr("…and {n} more", n=len(all_lines) - len(kept))] if len(kept) < len(all_lines) else []
        return "\n".join(f"- {line}" for line in [*kept, *more])


def _block(block: QuoteBlock) -> str:
    if block.style is Style.CAPTION:
        return f"*{escape(block.text)}*"
    if block.style is Style.PROSE:
        return "> " + "<br>".join(escape(line) for line in block.text.split("\n") if line.strip())
    return fenced(block.text, "diff" if block.style is Style.DIFF else "text")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])
