"""Evaluates a session with the judge that the user has set up.

A front calls `judges_for` and `prepare`, shows the plan if it needs approval, and then calls `evaluate`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from codeagent_eval.analysis.rewording import reworded
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.model.events import EstimateProgress, EvaluationFinished, Notice
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.i18n import in_english, mark
from codeagent_eval.core.text.phrases import phrase, words_of
from codeagent_eval.grading.cascade import first_questions, later_questions, run_cascade
from codeagent_eval.grading.judge_input import JudgeInput
from codeagent_eval.grading.regrading import regraded_from_packed
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.processes import in_parallel
from codeagent_eval.library import history
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection
from codeagent_eval.llm.messages import no_judge
from codeagent_eval.service.app import App
from codeagent_eval.service.judges import JudgeOptions, Judges, chosen_judges
from codeagent_eval.service.plans import Consent, SendPlan
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.code_agent.locations import AGENT as CODE_AGENT
from codeagent_eval.sources.code_agent.write_back import write_back
from codeagent_eval.store import database
from codeagent_eval.store.transcripts import Packed

CASCADE = (Tier.PANEL, Tier.SINGLE, Tier.RULES)


class EvaluationOptions(JudgeOptions, frozen=True, kw_only=True):
    """Holds the choices for one evaluation."""

    tiers: tuple[Tier, ...] = CASCADE
    """They are tried in turn, until one gives a grade."""
    rubric: str = DEFAULT_RUBRIC
    save: bool = True


@dataclass(frozen=True)
class PreparedEvaluation:
    """Holds an evaluation of which nothing has been sent, so that the user can first see its `plan`."""

    summary: Summary
    options: EvaluationOptions
    judges: Judges | None
    judge_input: JudgeInput
    snapshot: bytes
    transcript: Packed | None
    plan: SendPlan


def judges_for(app: App, options: EvaluationOptions) -> Judges | None:
    """Returns the judges, or `None` if the rules are to answer. Raises `ModelError` if a needed judge is missing."""
    app.read_keys()
    judges = chosen_judges(app, options) if options.tiers[0] is not Tier.RULES else None
    if judges is None and Tier.RULES not in options.tiers:
        raise no_judge()
    return judges


def prepare(
    sessions: Sessions, summary: Summary, options: EvaluationOptions, judges: Judges | None, cancel: CancelToken
) -> PreparedEvaluation:
    """Reads the session and works out what would be sent. It sends nothing."""
    depth = judges.depth if judges else None
    judge_input, snapshot, transcript = sessions.app.background.call(
        cancel, inspection.judge_input, sessions.library_ref, summary.id, options.rubric, depth, options.save
    )
    plan = plan_for(judges, judge_input, options) if judges else SendPlan()
    return PreparedEvaluation(summary, options, judges, judge_input, snapshot, transcript, plan)


def plans_for(
    sessions: Sessions, session_ids: Sequence[str], options: EvaluationOptions, judges: Judges, cancel: CancelToken
) -> list[SendPlan]:
    """Returns, in order, the plans that `prepare` would. A session whose log is gone gets an empty one."""
    app = sessions.app
    read = partial(_readable_input, sessions.library_ref, options.rubric, judges.depth)
    plans = {}
    with database.held_open(app.paths.library), in_parallel(app.background, cancel, read, session_ids) as inputs:
        for done, (session_id, judge_input) in enumerate(inputs, 1):
            plans[session_id] = plan_for(judges, judge_input, options) if judge_input else SendPlan()
            app.bus.publish(EstimateProgress(done, len(session_ids)))
    return [plans[session_id] for session_id in session_ids]


def _readable_input(
    library_ref: LibraryRef, rubric: str, depth: Depth, session_id: str
) -> tuple[str, JudgeInput | None]:
    try:
        judge_input, _, _ = inspection.judge_input(library_ref, session_id, rubric, depth, pack=False)
    except InputError:  # Its evaluation will report this.
        return session_id, None
    return session_id, judge_input


def plan_for(judges: Judges, judge_input: JudgeInput, options: EvaluationOptions) -> SendPlan:
    return judges.plan(first_questions(judge_input, options.tiers), later_questions(judge_input, options.tiers))


def evaluate(
    sessions: Sessions, prepared: PreparedEvaluation, consent: Consent, cancel: CancelToken, *, quiet: bool = False
) -> Evaluation:
    """Records the user's consent, grades the session, and saves the result unless it is cancelled or unscored.

    Progress is published on the bus. With `quiet`, only waits are.
    """
    if prepared.judges:
        prepared.judges.record_consent(prepared.plan, consent)
    with operation(sessions.app.bus, "evaluation", sessions.library_ref.path, prepared.summary.id):
        return _evaluate(sessions, prepared, cancel, quiet)


def _evaluate(sessions: Sessions, prepared: PreparedEvaluation, cancel: CancelToken, quiet: bool) -> Evaluation:
    app = sessions.app
    summary = prepared.summary
    options = prepared.options
    model_session = prepared.judges.model_session(summary.id, [summary.id], cancel) if prepared.judges else None
    graded = run_cascade(prepared.judge_input, options.tiers, model_session, EventBus() if quiet else app.bus)
    if graded.readings:
        graded = app.background.call(cancel, regraded_from_packed, graded, prepared.snapshot)
    result = Scrubber().result(graded)  # With no session, it masks by patterns and by the app's own keys.
    cancel.check()
    if options.save and result.overall_score is not None:
        history.save(sessions.library_ref, result, prepared.transcript)
        if app.settings.write_back and summary.agent == CODE_AGENT and not sessions.scope.demo:
            _write_back(app, summary, result)
    app.bus.publish(EvaluationFinished(summary.id, result))
    return result


def _write_back(app: App, summary: Summary, result: Evaluation) -> None:
    try:
        with in_english():  # The row is the same in every language.
            row = reworded(result)
        write_back(Path(summary.path), summary.native_id, row)
    except AppError as error:
        words = phrase(mark("The result is saved, but was not copied to Code Agent: {error}"), error=words_of(error))
        app.bus.publish(Notice.of(words))
