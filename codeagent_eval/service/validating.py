"""Measures a tier against sessions whose outcomes are known."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec import Struct

from codeagent_eval.analysis.accuracy import Calibration, Separation, Truth, calibration, separation
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.model.events import IndexProgress
from codeagent_eval.core.model.findings import Outcome, Status, Verdict
from codeagent_eval.core.model.session import Session, StepKind
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.cascade import run_cascade
from codeagent_eval.grading.judge_input import JudgeInput, build_judge_input
from codeagent_eval.grading.regrading import Snapshot, regraded
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.shares import priced_share
from codeagent_eval.library.views import inspection
from codeagent_eval.library.views.labelled import Labelled, labelled_sessions, read_labels
from codeagent_eval.llm.messages import ModelError
from codeagent_eval.service.app import App
from codeagent_eval.service.evaluating import EvaluationOptions, plan_for
from codeagent_eval.service.judges import Judges
from codeagent_eval.service.plans import SAMPLED, Consent, SendPlan, plan_for_many
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.service.triage import marked_sessions

# A session whose outcome is known is over. Dismissals are left out too: they were made knowing the outcome.
FINISHED = Conditions(now=2**62)
_FAILURES_IN_A_ROW = 3


class OutcomeCount(Struct, frozen=True):
    status: Status
    n: int
    worked: int


class Skipped(Struct, frozen=True):
    name: str
    reason: str


class Validation(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds how well the grades tell sessions that worked from those that failed. Its JSON is a public contract."""

    n: int
    auroc: float | None
    """This is the AUROC of the overall score, as the size-weighted mean over sources."""
    worked: int
    tasks: int
    sources: dict[str, int]
    tier: Tier
    rubric: str
    models: list[str]
    judging_cost_usd: float | None
    judging_cost_is_estimate: bool
    score: Separation
    likelihood: Separation
    classic: Separation
    fewer_steps: Separation
    calibration: Calibration
    outcomes: list[OutcomeCount]
    skipped: list[Skipped]


class _Graded(Struct, frozen=True):
    truth: Truth
    result: Evaluation
    outcome: Outcome
    score: int
    classic: int
    steps: int


@dataclass(frozen=True)
class Samples:
    """Provides labelled sessions, which are read one at a time."""

    total: int
    read: Callable[[dict[str, str]], Iterable[Labelled]]
    """It yields the sessions, and records in its argument why it skips any."""


def in_folder(folder: Path, labels_file: Path) -> Samples:
    """Returns the labelled logs in a folder. They are read directly, and nothing is stored in the library."""
    labels = read_labels(labels_file)
    return Samples(len(labels), partial(labelled_sessions, folder, labels))


def marked(sessions: Sessions) -> Samples:
    """Returns the sessions that the user has marked. Raises `InputError` if there is none."""
    if not (marks := marked_sessions(sessions)):
        raise InputError(tr("No session is marked. Mark some with `codeagent-eval mark`, or in the window."))

    def read(skipped: dict[str, str]) -> Iterator[Labelled]:
        for summary, mark in marks:
            try:
                session = inspection.load(sessions.library_ref, summary.id)[0]
            except InputError as error:
                skipped[summary.id] = str(error)
            else:
                truth = Truth(mark.verdict is Verdict.WORKED, summary.agent, summary.parent_id or summary.id)
                yield Labelled(summary.id, session, truth)

    return Samples(len(marks), read)


def plan(app: App, samples: Samples, options: EvaluationOptions, judges: Judges, *, exact: bool) -> SendPlan:
    plans = [
        plan_for(judges, _judge_input(app, sample.session, options, judges), options)
        for sample in islice(samples.read({}), None if exact else SAMPLED)
    ]
    is_complete = exact or len(plans) < SAMPLED
    return plan_for_many(plans, len(plans) if is_complete else samples.total)


def validate_with_judges(
    app: App,
    samples: Samples,
    options: EvaluationOptions,
    judges: Judges,
    shown: SendPlan,
    consent: Consent,
    cancel: CancelToken,
) -> Validation:
    """Measures the judges' grades. `consent` is the user's response to the plan that was `shown`."""
    judges.record_consent(shown, consent)
    return _validate(app, samples, options, judges, cancel)


def validate_rules(app: App, samples: Samples, options: EvaluationOptions, cancel: CancelToken) -> Validation:
    """Measures the rules' grades. It calls no model."""
    return _validate(app, samples, options, None, cancel)


def _validate(
    app: App, samples: Samples, options: EvaluationOptions, judges: Judges | None, cancel: CancelToken
) -> Validation:
    graded: list[_Graded] = []
    skipped: dict[str, str] = {}
    failures = 0
    for done, sample in enumerate(samples.read(skipped), 1):
        cancel.check()
        try:
            graded.append(_grade(app, sample, options, judges, cancel))
            failures = 0
        except InputError as error:
            skipped[sample.name] = str(error)
        except ModelError as error:
            skipped[sample.name] = str(error)
            failures += 1
            # The answers so far are in the cache, so a second run pays only for the rest.
            if error.stops_all or (failures == _FAILURES_IN_A_ROW and not graded):
                raise
        app.bus.publish(IndexProgress(done, samples.total))
    app.bus.publish(IndexProgress(samples.total, samples.total))
    if not graded:
        name, reason = next(iter(skipped.items()))
        raise InputError(tr("No labelled session could be scored. {name}: {reason}", name=name, reason=reason))
    return _report(graded, skipped, options)


def _grade(
    app: App, sample: Labelled, options: EvaluationOptions, judges: Judges | None, cancel: CancelToken
) -> _Graded:
    session = sample.session
    spend = _spend(app, session)
    by_rules = {name: grade_by_rules(session, spend, name, FINISHED) for name in ("evidence", "classic")}
    result = by_rules[options.rubric]
    outcome = by_rules["evidence"].outcome
    classic = by_rules["classic"].overall_score
    if judges:
        model_session = judges.model_session(sample.name, [session.id], cancel)
        with operation(app.bus, "evaluation", app.paths.library, session.id):
            result = run_cascade(_judge_input(app, session, options, judges), options.tiers, model_session, EventBus())
        result = regraded(result, Snapshot(session, spend, FINISHED))
    if result.overall_score is None or outcome is None or classic is None:
        raise InputError(result.unscored_reason or tr("It could not be scored."))
    return _Graded(sample.truth, result, outcome, result.overall_score, classic, _steps(session))


def _judge_input(app: App, session: Session, options: EvaluationOptions, judges: Judges) -> JudgeInput:
    return build_judge_input(session, _spend(app, session), options.rubric, judges.depth, FINISHED)


def _spend(app: App, session: Session) -> Spend:
    return priced_share(session, (), app.price_book())[1]


def _steps(session: Session) -> int:
    return len(session.own_part().steps_of(StepKind.REPLY))


def _report(graded: list[_Graded], skipped: dict[str, str], options: EvaluationOptions) -> Validation:
    truths = [sample.truth for sample in graded]
    likelihoods = [sample.outcome.likelihood for sample in graded]
    score = separation([sample.score for sample in graded], truths)
    ended = Counter((sample.outcome.status, sample.truth.worked) for sample in graded)
    counts = [
        OutcomeCount(status, ended[status, True] + ended[status, False], ended[status, True]) for status in Status
    ]
    judged = [sample.result.judging for sample in graded if sample.result.judging]
    costs = [judging.cost_usd for judging in judged if judging.cost_usd is not None]
    return Validation(
        n=len(graded),
        auroc=score.weighted.auroc,
        worked=sum(truth.worked for truth in truths),
        tasks=len({truth.task for truth in truths}),
        sources=dict(sorted(Counter(truth.source for truth in truths).items())),
        tier=graded[0].result.tier,
        rubric=options.rubric,
        models=sorted({model for judging in judged for model in judging.models}),
        judging_cost_usd=sum(costs) if len(costs) == len(judged) else None,
        judging_cost_is_estimate=any(judging.cost_is_estimate for judging in judged),
        score=score,
        likelihood=separation(likelihoods, truths),
        classic=separation([sample.classic for sample in graded], truths),
        fewer_steps=separation([-sample.steps for sample in graded], truths),
        calibration=calibration(likelihoods, truths),
        outcomes=[count for count in counts if count.n],
        skipped=[Skipped(name, reason) for name, reason in skipped.items()],
    )
