"""Writes the Markdown report for a pull request: one screen of conclusions, with the detail folded below it.

All text from a session or a model is escaped.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import structs

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.evaluation import DimensionScore, Evaluation, Remark, Review, SubMetric
from codeagent_eval.core.model.findings import Finding, Severity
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
_PROBLEMS_SHOWN = 4
_PROBLEM_LENGTH = 200
_SUMMARY_LENGTH = 400


def to_markdown(result: Evaluation, evidence: Evidence) -> str:
    """Returns the report, with fewer quotes and shorter lists if it would not fit in a comment."""
    report = _Report(result, evidence, None).text()
    max_quotes = 100
    while utf16_length(report) >= COMMENT_LIMIT and max_quotes:
        max_quotes = max_quotes * 4 // 5
        report = _Report(result, evidence, max_quotes).text()
    while utf16_length(report) >= COMMENT_LIMIT:  # No quotes are left, so this cannot cut a code fence.
        report = report[: report.rindex("\n", 0, len(report) * 9 // 10) + 1] + "\n</details>\n"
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
        return "\n\n".join(filter(None, [*self._overview(), *self._details()])) + "\n"

    def _overview(self) -> Iterator[str]:
        result = self._result
        figures = contents.statistics(result)
        yield f"# {escape(one_line(contents.title(result), _PROBLEM_LENGTH))}"
        facts = [escape(one_line(result_words.method(result), _PROBLEM_LENGTH))]
        facts += [escape(result_words.consensus(result.consensus))] if result.consensus else []
        facts += [escape(labelled(name, figures[name])) for name in (tr("Duration"), tr("Cost"))]
        yield " · ".join([f"**{escape(result_words.overall(result))}**", *facts])
        ending = escape(join_sentences(contents.headline(result), *kinds.ending(result.outcome, result.capped_by)))
        yield self._with_steps(ending, [result.outcome.step] if result.outcome and result.outcome.step else [])
        yield escape(one_line(result.ai_summary or result.unscored_reason or "", _SUMMARY_LENGTH))
        problems = self._problems()
        more = len(problems) - _PROBLEMS_SHOWN
        shown = [*problems[:_PROBLEMS_SHOWN], *([tr("…and {n} more", n=more)] if more > 0 else [])]
        yield "\n".join(f"- {line}" for line in shown)
        names = [self._escaped(result_words.dimension(metric.dimension)) for metric in result.metrics]
        yield _table(names, [[formatting.number(metric.score) for metric in result.metrics]]) if names else ""
        yield "".join(f"*{escape(one_line(note, _SUMMARY_LENGTH))}*" for note in result_words.fallbacks(result)[:1])

    def _problems(self) -> list[str]:
        """Returns a line for each problem: serious findings, then the reviewers' concerns, then minor findings."""
        serious: list[str] = []
        minor: list[str] = []
        for finding in self._result.counted_findings:
            if finding.severity is not Severity.INFO and not finding.dismissed:
                line = self._problem(kinds.title(finding.kind), kinds.message(finding), finding.steps)
                (minor if finding.severity is Severity.MINOR else serious).append(line)
        concerns = [
            _with_quote(self._problem(review.name, remark.text, remark.steps), remark)
            for review in self._result.reviewers
            for remark in review.concerns
        ]
        return [*serious, *concerns, *minor]

    def _problem(self, name: str, words: str, steps: list[int]) -> str:
        line = labelled(f"**{self._escaped(name)}**", escape(one_line(words, _PROBLEM_LENGTH)))
        return self._with_steps(line, steps[:2])

    def _details(self) -> Iterator[str]:
        result = self._result
        findings = result.counted_findings
        reviews = [block for review in result.reviewers for block in self._review(review)]
        yield from _folded(tr("Requests"), [self._bullets(map(self._request, result.requests))], len(result.requests))
        yield from _folded(tr("Findings"), [self._bullets(map(self._finding, findings))], len(findings))
        yield from _folded(tr("Suggestions"), [self._bullets(map(self._escaped, contents.suggestions(result)))])
        yield from _folded(tr("Reviewers"), reviews, len(result.reviewers))
        yield from _folded(tr("Scores"), self._scores())
        yield from _folded(tr("Evidence"), self._evidence())
        yield from _folded(tr("About this report"), self._about())

    def _scores(self) -> Iterator[str]:
        result = self._result
        rows = [
            [
                self._escaped(result_words.dimension(metric.dimension)),
                formatting.number(metric.score),
                f"{metric.weight:.0%}",
                result_words.tier(metric.source),
            ]
            for metric in result.metrics
        ]
        yield _table([tr("Dimension"), tr("Score"), tr("Weight"), tr("Scored by")], rows)
        for metric in result.metrics:
            yield from self._dimension(metric)
        if result.code_check:
            yield labelled(f"**{tr('Code check')}**", result_words.code_check_totals(result.code_check))
            yield self._bullets(map(self._escaped, contents.syntax_errors(result.code_check)))

    def _request(self, request: RequestVerdict) -> str:
        verdict = f"**{request.number} · {escape(request_words.verdict_label(request.verdict))}**"
        facts = [self._steps([request.step]), *map(escape, request_words.facts(request))]
        heading = with_parenthetical(verdict, tr_in("between the parts of an aside", "; ").join(facts))
        words = self._escaped(f"{request.prompt} → {request_words.explanation(request)}")
        return labelled(heading, self._with_steps(words, request.judge_steps))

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
        concerns = [structs.replace(remark, text=tr("Concern: {text}", text=remark.text)) for remark in review.concerns]
        yield self._bullets(map(self._remark, [*concerns, *review.findings]))

    def _remark(self, remark: Remark) -> str:
        return _with_quote(self._with_steps(self._escaped(remark.text), remark.steps), remark)

    def _dimension(self, metric: DimensionScore) -> Iterator[str]:
        reasons = contents.reasons(self._result, metric)
        if metric.score is not None and (reasons or metric.sub_metrics):
            heading = f"**{labelled(self._escaped(result_words.dimension(metric.dimension)), metric.score)}**"
            yield " · ".join([heading, *map(self._sub_metric, metric.sub_metrics)])
            yield self._bullets(map(self._remark, reasons))

    def _sub_metric(self, part: SubMetric) -> str:
        return self._with_steps(self._escaped(labelled(part.name, contents.value_and_score(part))), part.steps)

    def _evidence(self) -> Iterator[str]:
        yield from map(escape, self._notes)
        for step, quote in sorted(self._quotes.items()):
            yield from self._quote(step, quote)

    def _quote(self, step: int, quote: Quote) -> Iterator[str]:
        yield f'<a id="{self._anchor}-{step}"></a>'
        yield f"### {tr('Step {n}', n=step)} · {self._escaped(listed(contents.cited_by(self._result, step)))}"
        for part in quote.parts:
            yield f"**{escape(part.heading)}**"
            yield from map(_block, part.blocks)
        yield escape(quote.note)

    def _about(self) -> Iterator[str]:
        result = self._result
        if self._max_quotes is not None:
            yield tr("This report is shortened to fit a comment. The HTML report is complete.")
        if len(result.ai_summary or "") > _SUMMARY_LENGTH:
            yield self._escaped(result.ai_summary or "")
        figures = contents.statistics(result)
        yield _table(list(figures), [[escape(value) for value in figures.values()]])
        origins = (labelled(name, code(value[:200])) for name, value in contents.provenance(result).items())
        yield self._bullets(map(self._escaped, contents.notes(result)))
        yield "\n".join(f"- {line}" for line in origins)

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


def _folded(title: str, blocks: Iterable[str], count: int | None = None) -> list[str]:
    """Returns a section that is closed until it is clicked, or nothing if it would be empty."""
    body = list(filter(None, blocks))
    heading = with_parenthetical(title, formatting.number(count)) if count else title
    return [f"<details><summary>{heading}</summary>", *body, "</details>"] if body else []


def _block(block: QuoteBlock) -> str:
    if block.style is Style.CAPTION:
        return f"*{escape(block.text)}*"
    if block.style is Style.PROSE:
        return "> " + "<br>".join(escape(line) for line in block.text.split("\n") if line.strip())
    return fenced(block.text, "diff" if block.style is Style.DIFF else "text")


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def _with_quote(line: str, remark: Remark) -> str:
    if remark.quote:
        return f"{line} {code(remark.quote)}"
    return join_sentences(line, escape(result_words.dropped_quote(remark)))
