"""Filtering and ordering the list."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from msgspec import Struct

from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.projects import is_in

# Lists arrive newest first, and sorting is stable. What is unknown goes last.
ORDERS: dict[str, Callable[[list[Summary]], list[Summary]]] = {
    "newest": lambda rows: rows,
    "oldest": lambda rows: sorted(rows, key=lambda each: math.inf if each.ended_at is None else each.ended_at),
    "worst": lambda rows: sorted(rows, key=lambda each: 101 if each.score is None else each.score),
    "best": lambda rows: sorted(rows, key=lambda each: 1 if each.score is None else -each.score),
    "cost": lambda rows: sorted(rows, key=lambda each: 1 if (usd := each.cost.usd) is None else -usd),
}
AS_PICKED = "picked"


class Picked(Struct, frozen=True):
    """Sessions that were chosen elsewhere, as by a bar of the Monitor."""

    title: str
    ranks: dict[str, int]
    """By id."""


class Query(Struct, frozen=True, kw_only=True):
    """`None` lets everything through."""

    agent: str | None = None
    project: str | None = None
    """A path that holds the project, or a folder's own name."""
    model: str | None = None
    grade: str | None = None
    outcome: str | None = None
    needs_attention: bool = False
    since: int | None = None
    until: int | None = None
    """With `since`, a period in which the session was active."""
    picked: Picked | None = None
    order: str = "newest"
    """One of `ORDERS`, or `AS_PICKED`."""

    @property
    def depends_on_grades(self) -> bool:
        return bool(self.grade or self.outcome or self.needs_attention or self.order in ("worst", "best"))

    def apply(self, summaries: Sequence[Summary], hits: Collection[str] | None = None) -> list[Summary]:
        rows = list(summaries) if hits is None else [each for each in summaries if each.id in hits]
        if self.picked is not None:
            rows = [each for each in rows if each.id in self.picked.ranks]
        if self.agent is not None:
            rows = [each for each in rows if each.agent == self.agent]
        if self.grade is not None:
            rows = [each for each in rows if each.grade == self.grade]
        if self.outcome is not None:
            rows = [each for each in rows if each.status == self.outcome]
        if self.needs_attention:
            rows = [each for each in rows if each.needs_attention]
        if self.since is not None:
            rows = [each for each in rows if each.ended_at is not None and each.ended_at >= self.since]
        if self.until is not None:
            rows = [each for each in rows if each.started_at is not None and each.started_at < self.until]
        if self.model is not None:
            models = {
                name for name in {n for each in rows for n in each.models} if label_key(name) == label_key(self.model)
            }
            rows = [each for each in rows if not models.isdisjoint(each.models)]
        if self.project is not None:
            projects = {path for path in {each.project for each in rows} if path and is_in(path, self.project)}
            rows = [each for each in rows if each.project in projects]
        if self.picked is not None and self.order == AS_PICKED:
            ranks = self.picked.ranks
            return sorted(rows, key=lambda each: ranks[each.id])
        return ORDERS[self.order](rows)


def under_parents(rows: list[Summary]) -> tuple[list[Summary], dict[str, int]]:
    """The rows with each sub-agent moved to follow its parent, and how deep those are, by id."""
    ids = {each.id for each in rows} if any(each.parent_id for each in rows) else set()
    children: dict[str, list[Summary]] = defaultdict(list)
    roots: list[Summary] = []
    for each in rows:
        (children[each.parent_id] if each.parent_id in ids else roots).append(each)
    if not children:
        return rows, {}
    ordered, depths = [], {}
    pending = [(each, 0) for each in reversed(roots)]
    while pending:
        each, depth = pending.pop()
        ordered.append(each)
        depths[each.id] = depth
        pending += [(child, depth + 1) for child in reversed(children.pop(each.id, ()))]
    return [*ordered, *(each for cycle in children.values() for each in cycle)], depths
