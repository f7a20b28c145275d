"""Filters and orders the list of sessions."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.projects import belongs_to

# Lists arrive newest first, and sorting is stable. What is unknown goes last.
ORDERS: dict[str, Callable[[list[Summary]], list[Summary]]] = {
    "newest": lambda rows: rows,
    "oldest": lambda rows: sorted(rows, key=lambda row: math.inf if row.ended_at is None else row.ended_at),
    "worst": lambda rows: sorted(rows, key=lambda row: 101 if row.score is None else row.score),
    "best": lambda rows: sorted(rows, key=lambda row: 1 if row.score is None else -row.score),
    "cost": lambda rows: sorted(rows, key=lambda row: 1 if (usd := row.cost.usd) is None else -usd),
}
AS_PICKED = "picked"


class Picked(Struct, frozen=True):
    """Names sessions that were chosen elsewhere, such as by a click on a bar of the Monitor."""

    title: str
    ranks: dict[str, int]
    """It holds each session's position, by id."""


class Query(Struct, frozen=True, kw_only=True):
    """Holds the list's filters and its order. A filter that is `None` lets everything through."""

    agent: str | None = None
    project: str | None = None
    """This is a path that holds the session's folder or its repository, or the name of either."""
    model: str | None = None
    grade: str | None = None
    outcome: str | None = None
    fate: str | None = None
    needs_attention: bool = False
    since: int | None = None
    until: int | None = None
    """Together with `since`, this bounds a period in which the session was active."""
    picked: Picked | None = None
    order: str = "newest"
    """This is one of `ORDERS`, or `AS_PICKED`."""

    @property
    def depends_on_grades(self) -> bool:
        return bool(self.grade or self.outcome or self.needs_attention or self.order in ("worst", "best"))

    def apply(self, summaries: Sequence[Summary], hits: Collection[str] | None = None) -> list[Summary]:
        """Returns the rows that pass the filters, in order. `hits` names the sessions that a search found."""
        rows = list(summaries) if hits is None else [row for row in summaries if row.id in hits]
        if self.picked is not None:
            rows = [row for row in rows if row.id in self.picked.ranks]
        if self.agent is not None:
            rows = [row for row in rows if row.agent == self.agent]
        if self.grade is not None:
            rows = [row for row in rows if row.grade == self.grade]
        if self.outcome is not None:
            rows = [row for row in rows if row.status == self.outcome]
        if self.fate is not None:
            rows = [row for row in rows if (row.fate or Fate.UNKNOWN) == self.fate]
        if self.needs_attention:
            rows = [row for row in rows if row.needs_attention]
        if self.since is not None:
            rows = [row for row in rows if row.ended_at is not None and row.ended_at >= self.since]
        if self.until is not None:
            rows = [row for row in rows if row.started_at is not None and row.started_at < self.until]
        if self.model is not None:
            rows = _using_model(rows, self.model)
        if self.project is not None:
            rows = _in_project(rows, self.project)
        return self._ordered(rows)

    def _ordered(self, rows: list[Summary]) -> list[Summary]:
        if self.picked is not None and self.order == AS_PICKED:
            ranks = self.picked.ranks
            return sorted(rows, key=lambda row: ranks[row.id])
        return ORDERS[self.order](rows)


def _using_model(rows: list[Summary], model: str) -> list[Summary]:
    all_models = {name for row in rows for name in row.models}
    spellings = {name for name in all_models if label_key(name) == label_key(model)}
    return [row for row in rows if not spellings.isdisjoint(row.models)]


def _in_project(rows: list[Summary], project: str) -> list[Summary]:
    all_places = {(row.project, row.repository) for row in rows}
    places = {place for place in all_places if belongs_to(*place, project)}
    return [row for row in rows if (row.project, row.repository) in places]


def under_parents(rows: list[Summary]) -> tuple[list[Summary], dict[str, int]]:
    """Returns the rows with each sub-agent moved to follow its parent, and each row's depth by id."""
    ids = {row.id for row in rows} if any(row.parent_id for row in rows) else set()
    children: dict[str, list[Summary]] = defaultdict(list)
    roots: list[Summary] = []
    for row in rows:
        if row.parent_id and row.parent_id in ids:
            children[row.parent_id].append(row)
        else:
            roots.append(row)
    if not children:
        return rows, {}
    ordered = []
    depths = {}
    pending = [(row, 0) for row in reversed(roots)]
    while pending:
        row, depth = pending.pop()
        ordered.append(row)
        depths[row.id] = depth
        pending += [(child, depth + 1) for child in reversed(children.pop(row.id, ()))]
    return [*ordered, *(row for cycle in children.values() for row in cycle)], depths
