"""Evaluates many sessions with the judges, on a queue that survives a restart.

A front calls `propose` or `propose_resuming`, shows the estimate to the user, and then calls `run`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import msgspec
from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.costs import Cost, judging_price, total_cost
from codeagent_eval.core.model.evaluation import Tier
from codeagent_eval.core.model.events import BulkProgress
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.grading.reviewers import REVIEWERS
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import Paused, Queue
from codeagent_eval.library import catalogue, history
from codeagent_eval.llm.agent_programs import allows_automatic_judging
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.service import evaluating
from codeagent_eval.service.judges import Judges
from codeagent_eval.service.plans import SAMPLED, Consent, SendPlan, plan_for_many
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.store.jobs import Job


class BulkOptions(evaluating.EvaluationOptions, frozen=True, kw_only=True):
    """Holds the options of a bulk run. The queue stores them, so add fields with defaults and never rename one."""

    tiers: tuple[Tier, ...] = (Tier.PANEL, Tier.SINGLE)
    """The rules are not among them, because the list already shows their grade."""
    automatic: bool = False


@dataclass(frozen=True)
class BulkBatch:
    """Holds sessions that are evaluated with the same options, and the estimate for them."""

    summaries: list[Summary]
    options: BulkOptions
    judges: Judges
    plan: SendPlan


@dataclass(frozen=True)
class BulkProposal:
    """Describes a run that has not started. A front shows its `plan` to the user, and then passes it to `run`."""

    batches: Sequence[BulkBatch] = ()
    is_new: bool = False
    """This is true if its sessions are not in the queue yet."""
    skipped: int = 0
    """This many sessions were left out, because they are empty or already judged."""

    @property
    def session_count(self) -> int:
        return sum(len(batch.summaries) for batch in self.batches)

    @property
    def plan(self) -> SendPlan:
        return plan_for_many([batch.plan for batch in self.batches], len(self.batches))


class BulkResult(Struct, frozen=True, rename="camel"):
    session_id: str
    id: str
    overall_score: int | None
    grade: str | None
    cost_usd: float | None
    cost_is_estimate: bool = False
    models: list[str] = []


class BulkFailure(Struct, frozen=True, rename="camel"):
    session_id: str
    reason: str


class BulkTotals(Struct, frozen=True, rename="camel"):
    """Holds the outcome of a bulk run. Its JSON is a public contract."""

    results: list[BulkResult] = []
    failed: list[BulkFailure] = []
    remaining: int = 0
    cost_usd: float | None = 0.0
    cost_is_estimate: bool = False

    def words(self) -> str:
        parts = [trn("{n} session evaluated", "{n} sessions evaluated", len(self.results))]
        if self.results and self.cost_usd is not None:
            models = (model for result in self.results for model in result.models)
            parts.append(judging_price(Cost(self.cost_usd, self.cost_is_estimate), models))
        if self.failed:
            parts.append(tr("{n} failed", n=len(self.failed)))
        if self.remaining:
            parts.append(tr("{n} not evaluated", n=self.remaining))
        return " · ".join(parts)


def propose(
    sessions: Sessions,
    summaries: Sequence[Summary],
    options: BulkOptions,
    cancel: CancelToken,
    *,
    limit: int | None = None,
    exact: bool = False,
) -> BulkProposal:
    """Estimates a new run over the first `limit` of these sessions that need a judge.

    The estimate comes from an even sample, unless it is to be `exact`. Raises `InputError` if the queue holds other
    sessions, and `ModelError` if no judge is set up.
    """
    eligible = unjudged(sessions, summaries, options.again)
    chosen = eligible[:limit]
    _check_nothing_else_waits(sessions, chosen)
    batch = _estimate(sessions, chosen, options, cancel, exact)
    return BulkProposal([batch], is_new=True, skipped=len(summaries) - len(eligible))


def propose_resuming(sessions: Sessions, cancel: CancelToken, *, exact: bool = False) -> BulkProposal:
    """Estimates the sessions that are still in the queue, with the options that they were queued with."""
    known = {summary.id: summary for summary in catalogue.summaries(sessions.library_ref)}
    batches = []
    for options, session_ids in waiting(sessions).items():
        summaries = [known[session_id] for session_id in session_ids if session_id in known]
        batches.append(_estimate(sessions, summaries, options, cancel, exact))
    return BulkProposal(batches)


def run(sessions: Sessions, proposal: BulkProposal, consent: Consent, cancel: CancelToken) -> BulkTotals:
    """Records the user's consent, queues the proposal's sessions if they are new, and works through the queue.

    An empty proposal runs only the automatic evaluations. Raises `Paused` at a job that the user has not agreed to, or
    that cannot be paid for.
    """
    for batch in proposal.batches:
        batch.judges.record_consent(batch.plan, consent)
        if proposal.is_new:
            enqueue(sessions, batch.summaries, batch.options)
    return _run_queue(sessions, proposal.batches, cancel)


def cancel_all(sessions: Sessions) -> BulkTotals:
    """Empties the queue. The results so far stay saved."""
    return _totals(_queue(sessions).clear())


def unjudged(sessions: Sessions, summaries: Sequence[Summary], again: bool = False) -> list[Summary]:
    """Returns the sessions that can be graded and, unless `again`, have not been judged since they last changed."""
    judged_at = {} if again else history.judged_at(sessions.library_ref)
    return [
        summary for summary in summaries if summary.grade and judged_at.get(summary.id, -1) < (summary.updated_at or 0)
    ]


def enqueue(sessions: Sessions, summaries: Sequence[Summary], options: BulkOptions) -> None:
    if options.api_base and redact(options.api_base) != options.api_base:
        raise InputError(tr("The queue is stored, so its base URL cannot hold a secret. Use the provider's variable."))
    payload = msgspec.json.encode(options).decode()
    _queue(sessions).add({summary.id: payload for summary in summaries})


def waiting(sessions: Sessions) -> dict[BulkOptions, list[str]]:
    """Returns the ids of the sessions that are still in the queue, grouped by their options."""
    session_ids: dict[BulkOptions, list[str]] = {}
    for job in _queue(sessions).jobs():
        if job.is_open:
            session_ids.setdefault(_options_of(job), []).append(job.subject)
    return session_ids


def _check_nothing_else_waits(sessions: Sessions, summaries: Sequence[Summary]) -> None:
    queued = set(chain.from_iterable(waiting(sessions).values()))
    if others := queued - {summary.id for summary in summaries}:
        raise InputError(tr("The queue still holds {n} more. Resume or cancel it first.", n=len(others)))


def _estimate(
    sessions: Sessions, summaries: list[Summary], options: BulkOptions, cancel: CancelToken, exact: bool
) -> BulkBatch:
    judges = _judges(sessions, options)
    sample_size = len(summaries) if exact else min(SAMPLED, len(summaries))
    sample = [summaries[position * len(summaries) // sample_size].id for position in range(sample_size)]
    plans = evaluating.plans_for(sessions, sample, options, judges, cancel)
    return BulkBatch(summaries, options, judges, plan_for_many(plans, len(summaries)))


def _run_queue(sessions: Sessions, approved: Sequence[BulkBatch], cancel: CancelToken) -> BulkTotals:
    app = sessions.app
    approved_judges = {batch.options: batch.judges for batch in approved}
    approved_sessions = {summary.id: summary for batch in approved for summary in batch.summaries}

    def work(job: Job, stop: CancelToken) -> str:
        options = _options_of(job)
        summary = approved_sessions.get(job.subject) or sessions.find(job.subject)
        is_approved = job.subject in approved_sessions and options in approved_judges
        if not (is_approved or (options.automatic and allows_automatic_judging(app.settings))):
            raise Paused(tr("The queue holds sessions that were not in the estimate."))
        try:
            judges = approved_judges[options] if is_approved else _judges(sessions, options)
            result = _evaluate(sessions, summary, options, judges, stop)
        except ModelError as error:
            if error.stops_all:
                raise Paused(str(error)) from None
            raise
        return msgspec.json.encode(result).decode()

    def on_progress(done: int, total: int) -> None:
        app.bus.publish(BulkProgress(done, total))

    at_once = max(1, app.settings.judge.concurrency // len(REVIEWERS))
    return _totals(_queue(sessions).run(work, at_once, on_progress, cancel))


def _evaluate(
    sessions: Sessions, summary: Summary, options: BulkOptions, judges: Judges, cancel: CancelToken
) -> BulkResult:
    prepared = evaluating.prepare(sessions, summary, options, judges, cancel)
    # The user is asked once for the whole run, and never for one session.
    result = evaluating.evaluate(sessions, prepared, Consent.NOT_ASKED, cancel, quiet=True)
    if result.judging is None:
        raise InputError(result.unscored_reason or tr("It could not be scored."))
    return BulkResult(
        session_id=summary.id,
        id=result.id,
        overall_score=result.overall_score,
        grade=result.grade,
        cost_usd=result.judging.cost_usd,
        cost_is_estimate=result.judging.cost_is_estimate,
        models=result.judging.models,
    )


def _queue(sessions: Sessions) -> Queue:
    library_ref = sessions.library_ref
    return Queue(library_ref.path, f"evaluate {library_ref.collection}")


def _options_of(job: Job) -> BulkOptions:
    return msgspec.json.decode(job.payload, type=BulkOptions)


def _judges(sessions: Sessions, options: BulkOptions) -> Judges:
    judges = evaluating.judges_for(sessions.app, options)
    assert judges, "a bulk run never falls back to the rules"
    return judges


def _totals(jobs: list[Job]) -> BulkTotals:
    results = [msgspec.json.decode(job.outcome, type=BulkResult) for job in jobs if job.outcome]
    return BulkTotals(
        results=results,
        failed=[BulkFailure(job.subject, job.error) for job in jobs if job.error],
        remaining=sum(job.is_open for job in jobs),
        cost_usd=total_cost(result.cost_usd for result in results),
        cost_is_estimate=any(result.cost_is_estimate for result in results),
    )
