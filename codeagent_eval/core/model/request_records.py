"""Defines what the library keeps of each request, so that requests can be summed without reading a log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.requests import RequestVerdict, VerdictKind, is_first_try

_ACCEPTED_ENDINGS = (VerdictKind.ACCEPTED, VerdictKind.VERIFIED, VerdictKind.ANSWERED)


class RequestRecord(Struct, array_like=True, gc=False):
    """Holds the part of a `RequestVerdict` that the Overview needs. It is stored, so only add fields, at the end."""

    number: int
    at: int | None
    model: str | None
    verdict: VerdictKind
    has_changes: bool
    fixes: int | None
    cost_usd: float | None
    """This is the part of its cost that is known."""
    is_estimate: bool
    is_partial: bool
    duration_ms: int | None
    """This is kept only for rework."""
    steps: list[tuple[int, str]] = []
    """Only a request with a reported defect has these: the number and id of its prompt, and of the report."""
    prompt: str = ""
    complaint: str = ""

    @property
    def cost(self) -> Cost:
        return Cost(self.cost_usd, self.is_estimate, self.is_partial)


class FixChain(NamedTuple):
    """Holds a request that was no fix, with all the requests that went into putting it right."""

    first: RequestRecord
    fixes: list[RequestRecord]

    @property
    def fix_cost(self) -> Cost:
        return Cost.sum(fix.cost for fix in self.fixes)


class TimeRange(NamedTuple):
    since: int
    until: int
    """This is the first moment after the range."""

    def holds(self, moment: int | None) -> bool:
        return moment is not None and self.since <= moment < self.until


class RequestSums(Struct, gc=False):
    """Sums requests. Every field can be added up over sessions, and is a column of the library."""

    requests: int = 0
    first_tries: int = 0
    worked: int = 0
    """This counts the first tries that worked."""
    rework_requests: int = 0
    rework_usd: float = 0.0
    rework_squares: float = 0.0
    """This sums the square of each fix's cost, which tells how much the total could vary by chance."""
    rework_estimates: int = 0
    rework_unpriced: int = 0
    rework_ms: int = 0
    accepted: int = 0
    """This counts the first tries that ended well, at once or after their fixes."""
    attempts_usd: float = 0.0
    """This is the cost of all first tries, with their fixes."""
    attempts_estimates: int = 0
    attempts_unpriced: int = 0

    @property
    def rework_cost(self) -> Cost:
        return Cost.of_sum(self.rework_usd, self.rework_estimates, self.rework_unpriced)

    @property
    def attempts_cost(self) -> Cost:
        return Cost.of_sum(self.attempts_usd, self.attempts_estimates, self.attempts_unpriced)


def record_of(request: RequestVerdict, step_ids: Sequence[str], otherwise_at: int | None) -> RequestRecord:
    """Returns the record of a request. One with no time is put at `otherwise_at`."""
    cost = request.cost
    record = RequestRecord(
        number=request.number,
        at=request.started_at or otherwise_at,
        model=request.model,
        verdict=request.verdict,
        has_changes=request.has_changes,
        fixes=request.fixes,
        cost_usd=cost.usd,
        is_estimate=cost.is_estimate,
        is_partial=cost.is_partial,
        duration_ms=request.duration_ms if request.is_rework else None,
    )
    if request.verdict.went_wrong:
        record.steps = [(step, step_ids[step - 1]) for step in (request.step, request.reason_step) if step]
        record.prompt = request.prompt if request.quote else ""
        record.complaint = request.quote
    return record


def fix_chains(records: Sequence[RequestRecord]) -> list[FixChain]:
    """Groups a session's requests. A fix of a fix belongs to the request with which the trouble began."""
    chains = []
    by_number: dict[int | None, FixChain] = {}
    for record in records:
        if chain := by_number.get(record.fixes):
            chain.fixes.append(record)
        else:
            chain = FixChain(record, [])
            chains.append(chain)
        by_number[record.number] = chain
    return chains


def sums_by_model(records: Sequence[RequestRecord], period: TimeRange | None = None) -> dict[str | None, RequestSums]:
    """Sums the requests of one session that began in the period. Rework is charged to the model that needed it."""
    sums: dict[str | None, RequestSums] = defaultdict(RequestSums)
    for record in _within(records, period):
        sums[record.model].requests += 1
    for chain in fix_chains(records):
        for fix in _within(chain.fixes, period):
            _add_rework(sums[chain.first.model], fix)
        if period is None or period.holds(chain.first.at):
            _add_chain(sums[chain.first.model], chain)
    return sums


def reworked_chains(records: Sequence[RequestRecord], period: TimeRange | None = None) -> Iterator[FixChain]:
    """Yields the chains that were fixed in the period, each with only the fixes of that period."""
    if any(record.fixes for record in records):
        for chain in fix_chains(records):
            if fixes := list(_within(chain.fixes, period)):
                yield FixChain(chain.first, fixes)


def main_model(records: Sequence[RequestRecord]) -> str | None:
    """Returns the model that made most of a session's changes, to which the session's fate is credited."""
    changing = [record for record in records if record.has_changes] or records
    return Counter(record.model for record in changing).most_common(1)[0][0]


def _within(records: Iterable[RequestRecord], period: TimeRange | None) -> Iterable[RequestRecord]:
    return records if period is None else (record for record in records if period.holds(record.at))


def _add_rework(sums: RequestSums, fix: RequestRecord) -> None:
    usd = fix.cost_usd or 0
    sums.rework_requests += 1
    sums.rework_usd += usd
    sums.rework_squares += usd * usd
    sums.rework_estimates += fix.is_estimate
    sums.rework_unpriced += fix.is_partial
    sums.rework_ms += fix.duration_ms or 0


def _add_chain(sums: RequestSums, chain: FixChain) -> None:
    first, fixes = chain
    if is_first_try(first.verdict, first.has_changes, is_rework=first.fixes is not None):
        sums.first_tries += 1
        sums.worked += not first.verdict.went_wrong
    elif not fixes:
        return
    parts = [first, *fixes]
    sums.accepted += parts[-1].verdict in _ACCEPTED_ENDINGS
    for part in parts:
        sums.attempts_usd += part.cost_usd or 0
        sums.attempts_estimates += part.is_estimate
        sums.attempts_unpriced += part.is_partial
