"""Computes the points of the two plots. Both cover the session's own requests, as its totals do."""

from array import array
from collections.abc import Sequence
from itertools import accumulate

from codeagent_eval.trace.layout import Layout
from codeagent_eval.trace.spans import Span


class PlotSeries:
    """Holds the points of one plot, in the order of the axis."""

    def __init__(self, layout: Layout, values: dict[int, float], *, is_cumulative: bool = False) -> None:
        places = {span: layout.own_rights[span] if layout.has_place(span) else layout.length for span in values}
        self.spans = array("I", sorted(places, key=places.__getitem__))
        self.positions = array("d", map(places.__getitem__, self.spans))
        ordered = map(values.__getitem__, self.spans)
        self.values = array("d", accumulate(ordered) if is_cumulative else ordered)


class Plots:
    """Holds the plots of cumulative spend and of context size for one layout."""

    def __init__(self, spans: Sequence[Span], layout: Layout) -> None:
        own = {n: span.usage for n, span in enumerate(spans) if span.usage and span.session_id == spans[0].session_id}
        costs = {n: cost for n in own if (cost := spans[n].cost_usd) is not None}
        self.unpriced = len(own) - len(costs)
        self.is_estimate = any(spans[n].cost_estimate for n in costs)
        self.has_prices = not self.unpriced or any(costs.values())
        """If it is false, `spending` counts tokens."""
        spent = costs if self.has_prices else {n: float(record.tokens.total) for n, record in own.items()}
        self.spending = PlotSeries(layout, spent, is_cumulative=True)
        # A side request and a sub-agent's have contexts of their own.
        main = (n for n in own if spans[n].depth == 2 and not spans[n].is_aside and layout.has_place(n))
        self.context = PlotSeries(layout, {n: size for n in main if (size := own[n].tokens.prompt)})
