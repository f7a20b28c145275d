"""Packs a trace into arrays and compressed pages, which cross between processes quickly."""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import Session, Tokens
from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.paged import Paged
from codeagent_eval.trace import layout, profile
from codeagent_eval.trace.landmarks import landmarks
from codeagent_eval.trace.rows import Detail, SpanRow, SpanSpend, detail_of, row_of
from codeagent_eval.trace.series import Plots
from codeagent_eval.trace.spans import Span, SpanKind, SpanStatus

_RANKED_SPANS = 3


class Waterfall:
    """Holds all that the trace page shows.

    A child process builds it, and the window refers to a span by its position.
    """

    def __init__(self, session: Session, spans: Sequence[Span], warnings: Sequence[str] = ()) -> None:
        self.session_id = session.id
        self.warnings = list(warnings)
        self.step_ids = [step.id for step in session.steps]
        self.ids = array("Q", (int(span.id, 16) for span in spans))
        self.depths = array("I", (span.depth for span in spans))
        self.parents, self.ends = _parents_and_ends(spans)
        """`ends` is the position after each span's last descendant."""
        self.errors = bytes(span.status is SpanStatus.ERROR and span.error_class is not None for span in spans)
        self.findings = {n: span.findings for n, span in enumerate(spans) if span.findings}
        self._marked = list(self.findings)
        self.compactions = [n for n in _own(spans) if spans[n].kind is SpanKind.COMPACTION]
        self._steps = array("I", (span.step or 0 if span.session_id == session.id else 0 for span in spans))
        spent = _spending(spans, self.parents)
        idle = profile.gaps(spans)
        bounds = profile.upper_bounds(spans, idle)
        self.by_time = layout.by_time(spans, self.parents, idle, bounds)
        self.by_step = layout.by_step(spans, self.parents)
        bounds = bounds if self.by_time else {}
        rows = (row_of(span, spent.get(n), bounds.get(n), session.project) for n, span in enumerate(spans))
        self.rows = Paged(SpanRow, rows, 64)
        self.details = Paged(Detail, map(detail_of, spans), 2)

        self.has_some_times = spans[0].latency_ms is not None
        self.split = profile.time_split(spans, bounds) if self.by_time else None
        self.has_estimates = any(span.is_estimate for span in spans if span.kind is SpanKind.MODEL)
        self.slowest = _slowest(spans, bounds)
        self.most_expensive = _most_expensive(spans)
        self.landmarks = landmarks(spans)
        self._plots = [Plots(spans, laid_out) if laid_out else None for laid_out in (self.by_time, self.by_step)]

    def __len__(self) -> int:
        return len(self.ids)

    def plots(self, laid_out: layout.Layout) -> Plots:
        found = self._plots[laid_out is self.by_step]
        assert found is not None
        return found

    def position_of(self, span_id: int) -> int | None:
        return self.ids.index(span_id) if span_id in self.ids else None

    def has_children(self, span: int) -> bool:
        return self.ends[span] > span + 1

    def ancestors(self, span: int) -> Iterable[int]:
        while (span := self.parents[span]) >= 0:
            yield span

    def findings_within(self, span: int) -> list[Finding]:
        first, last = (bisect_left(self._marked, position) for position in (span, self.ends[span]))
        return [finding for n in self._marked[first:last] for finding in self.findings[n]]

    def span_at(self, step: int, call_id: str | None = None, finding_id: str | None = None) -> int:
        """Returns the step's span that is named, or else one that failed.

        An empty `call_id` names the step's message.
        """
        found: list[int] = []
        with suppress(ValueError):
            while True:
                found.append(self._steps.index(step, found[-1] + 1 if found else 0))
        if not found:  # a later part of a reply, or an attempt that a failure's span stands for
            return max((n for n, number in enumerate(self._steps) if 0 < number < step), default=0)

        def rank(span: int) -> tuple[bool, bool, bool]:
            is_named = call_id is not None and self.details[span].call_id == call_id
            is_marked = any(finding.id == finding_id for finding in self.findings.get(span, ()))
            return is_named, is_marked, call_id != "" and bool(self.errors[span])

        return max(found, key=rank)

    def search(self, text: str, cancel: CancelToken) -> list[int]:
        """Returns the spans whose row or details hold every word and phrase. It may run on another thread."""
        terms = SearchTerms(text)
        found = []
        for n, (row, detail) in enumerate(zip(self.rows, self.details, strict=True)):
            cancel.check()
            span = detail.span
            parts = [row.name, row.subject, span.text, span.error, detail.arguments, detail.result]
            parts += [span.error_class.caption] if span.error_class else []
            parts += [kinds.title(finding.kind) for finding in self.findings.get(n, ())]
            if terms.matches("\n".join(parts)):
                found.append(n)
        return found


def _own(spans: Sequence[Span]) -> Iterable[int]:
    return (n for n, span in enumerate(spans) if span.session_id == spans[0].session_id)


def _parents_and_ends(spans: Sequence[Span]) -> tuple["array[int]", "array[int]"]:
    """Returns each span's parent, and the position after its last descendant."""
    parents = array("i")
    ends = array("I", [len(spans)]) * len(spans)
    path = list[int]()
    for n, span in enumerate(spans):
        while len(path) > span.depth:
            ends[path.pop()] = n
        parents.append(path[-1] if path else -1)
        path.append(n)
    return parents, ends


def _spending(spans: Sequence[Span], parents: Sequence[int]) -> dict[int, SpanSpend]:
    """Totals the spend within each span. A sub-agent with its own session keeps its spend to itself, as in the list."""
    parts: dict[int, list[SpanSpend]] = {n: [SpanSpend(s.usage.tokens, s.cost)] for n, s in enumerate(spans) if s.usage}
    found = {}
    for n in reversed(range(len(spans))):
        if amounts := parts.get(n):
            found[n] = amounts[0] if len(amounts) == 1 else _sum(amounts)
            if n and spans[parents[n]].session_id == spans[n].session_id:
                parts.setdefault(parents[n], []).append(found[n])
    return found


def _sum(parts: list[SpanSpend]) -> SpanSpend:
    return SpanSpend(Tokens.sum(part.tokens for part in parts), Cost.sum(part.cost for part in parts))


def _slowest(spans: Sequence[Span], bounds: dict[int, int]) -> list[int]:
    """Returns the slowest spans. Calls that share an upper bound are listed once."""
    latencies = {n: span.latency_ms for n, span in enumerate(spans) if profile.is_work(span)}
    latencies |= {n: bounds[n] for n in {spans[n].start: n for n in bounds}.values()}
    return _greatest({n: latency for n, latency in latencies.items() if not spans[n].is_copied})


def _most_expensive(spans: Sequence[Span]) -> list[int]:
    """Returns the most expensive spans, by tokens if nothing has a price.

    Usage that belongs to no step is left out, since it may be the sum of many requests.
    """
    paid = {n: span.usage for n, span in enumerate(spans) if span.usage and not span.is_aside}
    return _greatest({n: spans[n].cost_usd for n in paid}) or _greatest({n: paid[n].tokens.total for n in paid})


def _greatest(values: Mapping[int, float | None]) -> list[int]:
    return [-n for _, n in heapq.nlargest(_RANKED_SPANS, [(value, -n) for n, value in values.items() if value])]
