"""Measures a tier against sessions whose outcomes are known."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from codeagent_eval.analysis.accuracy import Calibration, Separation, Truth, calibration, separation
from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.bus import EventBus
from codeagent_eval.core.errors import AppError, InputError
from codeagent_eval.core.evaluation import Evaluation, Tier
from codeagent_eval.core.events import IndexProgress
from codeagent_eval.core.findings import Outcome, Status, Verdict
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.prices import PriceBook
from codeagent_eval.core.session import Session, StepKind
from codeagent_eval.grading.bench import Bench
from codeagent_eval.grading.cascade import no_judge, run_cascade
from codeagent_eval.grading.dossier import compile_dossier
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import inspection
from codeagent_eval.library.labelled import Labelled, labelled_sessions, read_labels
from codeagent_eval.service.app import App
from codeagent_eval.service.evaluating import Options, chosen_judge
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
    """Its JSON is a public contract."""

    n: int
    auroc: float | None
    """Of the overall score, as the size-weighted mean over sources."""
    worked: int
    tasks: int
    sources: dict[str, int]
    tier: Tier
    rubric: str
    models: list[str]
    judging_cost_usd: float | None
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


def validate_folder(app: App, folder: Path, labels_file: Path, options: Options, cancel: CancelToken) -> Validation:
    """Reads the files themselves, and stores nothing in the library."""
    labels, skipped = read_labels(labels_file), dict[str, str]()
    return _validate(app, labelled_sessions(folder, labels, skipped), len(labels), skipped, options, cancel)


def validate_marks(sessions: Sessions, options: Options, cancel: CancelToken) -> Validation:
    marked, skipped = marked_sessions(sessions), dict[str, str]()
    if not marked:
        raise InputError(tr("No session is marked. Mark some with `codeagent-eval mark`, or in the window."))

    def loaded() -> Iterator[Labelled]:
        for summary, mark in marked:
            try:
                session = inspection.load(sessions.shelf, summary.id)[0]
            except InputError as error:
                skipped[summary.id] = str(error)
            else:
                truth = Truth(mark.verdict is Verdict.WORKED, summary.agent, summary.parent_id or summary.id)
                yield Labelled(summary.id, session, truth)

    return _validate(sessions.app, loaded(), len(marked), skipped, options, cancel)


def _validate(
    app: App, samples: Iterable[Labelled], total: int, skipped: dict[str, str], options: Options, cancel: CancelToken
) -> Validation:
    if options.tier is not Tier.RULES and not chosen_judge(app, options):
        raise InputError(str(no_judge()))
    graded, failures = [], 0
    for done, sample in enumerate(samples, 1):
        cancel.check()
        try:
            graded.append(_grade(app, sample, options, cancel))
            failures = 0
        except InputError as error:
            skipped[sample.name] = str(error)
        except AppError as error:
            cancel.check()
            skipped[sample.name], failures = str(error), failures + 1
            if failures == _FAILURES_IN_A_ROW and not graded:  # a wrong key or address, most likely
                raise
        app.bus.publish(IndexProgress(done, total))
    app.bus.publish(IndexProgress(total, total))
    if not graded:
        name, reason = next(iter(skipped.items()))
        raise InputError(tr("No labelled session could be scored. {name}: {reason}", name=name, reason=reason))
    return _report(graded, skipped, options)


def _grade(app: App, sample: Labelled, options: Options, cancel: CancelToken) -> _Graded:
    session, prices = sample.session, PriceBook(app.settings.prices)
    spend = prices.spend(session.usage, recorded=bool(session.usage))
    by_rules = {name: grade_by_rules(session, spend, name, FINISHED) for name in ("evidence", "classic")}
    result, outcome, classic = by_rules[options.rubric], by_rules["evidence"].outcome, by_rules["classic"].overall_score
    if judge := chosen_judge(app, options):
        bench = Bench(app.gateway, app.keys.endpoint(judge), prices, cancel)
        result = run_cascade(compile_dossier(session, spend, options.rubric, FINISHED), options.tier, bench, EventBus())
    if result.overall_score is None or outcome is None or classic is None:
        raise InputError(result.unscored_reason or tr("It could not be scored."))
    return _Graded(sample.truth, result, outcome, result.overall_score, classic, _steps(session))


def _steps(session: Session) -> int:
    return len(session.own_part().steps_of(StepKind.REPLY))


def _report(graded: list[_Graded], skipped: dict[str, str], options: Options) -> Validation:
    truths, chances = [each.truth for each in graded], [each.outcome.likelihood for each in graded]
    score = separation([each.score for each in graded], truths)
    ended = Counter((each.outcome.status, each.truth.worked) for each in graded)
    counts = [OutcomeCount(each, ended[each, True] + ended[each, False], ended[each, True]) for each in Status]
    judged = [each.result.judging for each in graded if each.result.judging]
    costs = [each.cost_usd for each in judged if each.cost_usd is not None]
    return Validation(
        n=len(graded),
        auroc=score.weighted.auroc,
        worked=sum(each.worked for each in truths),
        tasks=len({each.task for each in truths}),
        sources=dict(sorted(Counter(each.source for each in truths).items())),
        tier=graded[0].result.tier,
        rubric=options.rubric,
        models=sorted({model for each in judged for model in each.models}),
        judging_cost_usd=sum(costs) if len(costs) == len(judged) else None,
        score=score,
        likelihood=separation(chances, truths),
        classic=separation([each.classic for each in graded], truths),
        fewer_steps=separation([-each.steps for each in graded], truths),
        calibration=calibration(chances, truths),
        outcomes=[each for each in counts if each.n],
        skipped=[Skipped(*each) for each in skipped.items()],
    )
