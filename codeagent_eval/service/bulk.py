"""Deep evaluation of many sessions, on a queue that survives a restart."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.costs import Cost, total_cost
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.events import BulkProgress
from codeagent_eval.core.model.summary import SILENCE_MS, Summary
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import Paused, Queue
from codeagent_eval.library import catalogue, history
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.service import evaluating
from codeagent_eval.service.judges import Judges
from codeagent_eval.service.plans import SAMPLED, SendPlan, plan_for_many
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store.jobs import Job


class BulkOptions(evaluating.Options, frozen=True, kw_only=True):
    """The queue stores it, so a field can be added, with a default, but never renamed."""

    tiers: tuple[Tier, ...] = (Tier.PANEL, Tier.SINGLE)
    """Without the rules: the list has their grade already."""
    automatic: bool = False


@dataclass(frozen=True)
class BulkPlan:
    summaries: list[Summary]
    order: BulkOptions
    judges: Judges
    plan: SendPlan


class BulkResult(Struct, frozen=True, rename="camel"):
    session_id: str
    id: str
    overall_score: int | None
    grade: str | None
    cost_usd: float | None
    cost_is_estimate: bool = False


class Failure(Struct, frozen=True, rename="camel"):
    session_id: str
    reason: str


class BulkTotals(Struct, frozen=True, rename="camel"):
    """Its JSON is a public contract."""

    results: list[BulkResult] = []
    failed: list[Failure] = []
    remaining: int = 0
    cost_usd: float | None = 0.0
    cost_is_estimate: bool = False

    def words(self) -> str:
        parts = [trn("{n} session evaluated", "{n} sessions evaluated", len(self.results))]
        parts += [Cost(self.cost_usd, self.cost_is_estimate).text] if self.results and self.cost_usd is not None else []
        parts += [tr("{n} failed", n=len(self.failed))] if self.failed else []
        parts += [tr("{n} not evaluated", n=self.remaining)] if self.remaining else []
        return " · ".join(parts)


def unjudged(sessions: Sessions, summaries: Sequence[Summary], again: bool = False) -> list[Summary]:
    """Those that can be graded and, unless `again`, have had no judge since they last changed."""
    judged = {} if again else history.judged_at(sessions.library_ref)
    return [each for each in summaries if each.grade and judged.get(each.id, -1) < (each.updated_at or 0)]


def ended_badly(summaries: Sequence[Summary], since: float) -> list[Summary]:
    """A pause between two prompts is no ending, so they have also gone quiet."""
    quiet = time.time() * 1000 - SILENCE_MS
    return [each for each in summaries if each.needs_attention and since <= (each.updated_at or 0) <= quiet]


def check_nothing_else_waits(sessions: Sessions, summaries: Sequence[Summary]) -> None:
    if left := {each for ids in waiting(sessions).values() for each in ids} - {each.id for each in summaries}:
        raise InputError(tr("The queue still holds {n} more. Resume or cancel it first.", n=len(left)))


def estimate(
    sessions: Sessions, summaries: list[Summary], order: BulkOptions, cancel: CancelToken, *, exact: bool = False
) -> BulkPlan:
    """From an even sample, unless `exact`. Raises `ModelError` if no judge is set up."""
    judges = _judges(sessions, order)
    n = len(summaries) if exact else min(SAMPLED, len(summaries))
    plans, unsaved = [], structs.replace(order, save=False)
    for summary in (summaries[position * len(summaries) // n] for position in range(n)):
        try:
            plans.append(evaluating.prepare(sessions, summary, unsaved, judges, cancel).plan)
        except InputError:  # its log is gone, which its job will report
            plans.append(SendPlan())
    return BulkPlan(summaries, order, judges, plan_for_many(plans, len(summaries)))


def enqueue(sessions: Sessions, summaries: Sequence[Summary], order: BulkOptions) -> None:
    if order.api_base and redact(order.api_base) != order.api_base:
        raise InputError(tr("The queue is stored, so its base URL cannot hold a secret. Use the provider's variable."))
    _queue(sessions).add(dict.fromkeys((each.id for each in summaries), msgspec.json.encode(order).decode()))


def waiting(sessions: Sessions) -> dict[BulkOptions, list[str]]:
    """The sessions that a restart or a pause left."""
    found: dict[BulkOptions, list[str]] = {}
    for job in _queue(sessions).jobs():
        if job.is_open:
            found.setdefault(_order(job), []).append(job.subject)
    return found


def estimate_waiting(sessions: Sessions, cancel: CancelToken, *, exact: bool = False) -> list[BulkPlan]:
    known = {each.id: each for each in catalogue.summaries(sessions.library_ref)}
    return [
        estimate(sessions, [known[each] for each in ids if each in known], order, cancel, exact=exact)
        for order, ids in waiting(sessions).items()
    ]


def run(sessions: Sessions, approved: Sequence[BulkPlan], cancel: CancelToken) -> BulkTotals:
    """Works through the queue. Raises `Paused` at a job that the user has not agreed to, or that cannot be paid for."""
    app, judges = sessions.app, {each.order: each.judges for each in approved}
    known = {summary.id: summary for each in approved for summary in each.summaries}

    def work(job: Job, stop: CancelToken) -> str:
        order, summary = _order(job), known.get(job.subject) or sessions.find(job.subject)
        is_approved = job.subject in known and order in judges
        if not (is_approved or (order.automatic and app.settings.auto_evaluate)):
            raise Paused(tr("The queue holds sessions that were not in the estimate."))
        try:
            chosen = judges[order] if is_approved else _judges(sessions, order)
            prepared = evaluating.prepare(sessions, summary, order, chosen, stop)
            result = evaluating.evaluate(sessions, prepared, stop, quiet=True)
        except ModelError as error:
            raise Paused(str(error)) if error.stops_all else error from None
        if result.judging is None:
            raise InputError(result.unscored_reason or tr("It could not be scored."))
        graded = BulkResult(
            summary.id,
            result.id,
            result.overall_score,
            result.grade,
            result.judging.cost_usd,
            result.judging.cost_is_estimate,
        )
        return msgspec.json.encode(graded).decode()

    at_once = max(1, app.settings.judge.concurrency // len(REVIEWERS))
    return _tally(_queue(sessions).run(work, at_once, lambda *count: app.bus.publish(BulkProgress(*count)), cancel))


def cancel_all(sessions: Sessions) -> BulkTotals:
    """The results so far stay."""
    return _tally(_queue(sessions).clear())


def _queue(sessions: Sessions) -> Queue:
    library_ref = sessions.library_ref
    return Queue(library_ref.path, f"evaluate {library_ref.collection}")


def _order(job: Job) -> BulkOptions:
    return msgspec.json.decode(job.payload, type=BulkOptions)


def _judges(sessions: Sessions, order: BulkOptions) -> Judges:
    judges = evaluating.judges_for(sessions.app, order)
    assert judges, "an order never falls back to the rules"
    return judges


def _tally(jobs: list[Job]) -> BulkTotals:
    results = [msgspec.json.decode(job.outcome, type=BulkResult) for job in jobs if job.outcome]
    return BulkTotals(
        results,
        [Failure(job.subject, job.error) for job in jobs if job.error],
        sum(job.is_open for job in jobs),
        total_cost(each.cost_usd for each in results),
        any(each.cost_is_estimate for each in results),
    )
