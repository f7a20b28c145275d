"""Saves, lists, reopens and deletes results."""

from codeagent_eval.analysis.rewording import reworded
from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.model.events import Notice
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.model.requests import RequestCorrection
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.library.catalogue import match
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.store import collections, database, evaluations, forgetting, grades, transcripts
from codeagent_eval.store.database import Store


def save(library_ref: LibraryRef, result: Evaluation, transcript: transcripts.Packed | None) -> None:
    with database.writing(library_ref.path) as store:
        if result.session_id in forgetting.forgotten_ids(store):
            raise AppError(tr("The session was forgotten meanwhile, so its result was not saved."))
        evaluations.save(store, result)
        _expire_if_judged(store, result)
        transcripts.keep(store, [transcript] if transcript else [])


def of_session(library_ref: LibraryRef, session_id: str, bus: EventBus) -> list[Evaluation]:
    """Returns the session's results, newest first, worded in the present language."""
    with database.reading(library_ref.path) as store:
        results, damaged = evaluations.history(store, collections.find(store, library_ref.collection), session_id)
    for result_id in damaged:
        bus.publish(Notice.of(phrase(mark("The saved result {id} is damaged, and was left out."), id=result_id)))
    return [reworded(result) for result in results]


def evaluated_sessions(library_ref: LibraryRef) -> list[str]:
    with database.reading(library_ref.path) as store:
        return evaluations.session_ids(store)


def latest_judged(library_ref: LibraryRef) -> dict[str, tuple[str, int]]:
    with database.reading(library_ref.path) as store:
        return evaluations.latest_judged(store)


def judged_at(library_ref: LibraryRef) -> dict[str, int]:
    """Returns the time at which each session last had a result from a model."""
    with database.reading(library_ref.path) as store:
        return evaluations.judged_at(store)


def exists(library_ref: LibraryRef, reference: str) -> bool:
    with database.reading(library_ref.path) as store:
        return bool(evaluations.ids_starting(store, reference.strip()))


def load(library_ref: LibraryRef, reference: str) -> Evaluation:
    with database.reading(library_ref.path) as store:
        return reworded(evaluations.load(store, _find(store, reference)))


def delete(library_ref: LibraryRef, reference: str) -> str:
    """Deletes a result, and returns its full id. A copy in Code Agent's database stays, but is no longer shown."""
    with database.writing(library_ref.path) as store:
        result_id = _find(store, reference)
        if session_id := evaluations.session_of(store, result_id):
            grades.expire_sessions(store, [session_id])
        evaluations.delete(store, result_id)
    return result_id


def restore(library_ref: LibraryRef, result: Evaluation) -> None:
    """Undoes `delete`."""
    with database.writing(library_ref.path) as store:
        if result.session_id in forgetting.forgotten_ids(store):
            raise AppError(tr("The session was forgotten meanwhile, so its result was not saved."))
        evaluations.undelete(store, result)
        _expire_if_judged(store, result)


def opening_result(history: list[Evaluation], rules: Evaluation) -> Evaluation:
    """Returns the latest saved result that still describes the session, or else the rules' present grade.

    A rules result by another rubric is passed over: it would hide the findings, and the other rubric is a click away.
    So is any rules result while a judge's readings stand, since it lacks them.
    """
    is_read = any(request.judge_steps for request in rules.requests)
    offered = (
        result for result in history if result.tier is not Tier.RULES or (result.rubric == rules.rubric and not is_read)
    )
    return next((result for result in offered if not change_since(result, rules)), rules)


def change_since(saved: Evaluation, rules: Evaluation) -> str | None:
    """Says why a saved result no longer describes the session, whose grade is now `rules`, or returns `None`."""
    if saved.coverage != rules.coverage:
        return tr("The session has gone on since this result.")
    if _is_in_progress(saved) and not _is_in_progress(rules):
        return tr("The session was still in progress when this result was saved.")
    dismissed = {finding.id for finding in rules.findings if finding.dismissed}
    if any(finding.dismissed != (finding.id in dismissed) for finding in saved.findings):
        return tr("You have dismissed or restored a finding since this result.")
    if saved.rubric == rules.rubric and _corrections(saved) != _corrections(rules):
        return tr("You have corrected a request since this result.")
    if saved.tier is Tier.RULES and saved.rubric == rules.rubric and saved.rubric_version != rules.rubric_version:
        return tr("The rules have changed since this result.")
    return None


def _expire_if_judged(store: Store, result: Evaluation) -> None:
    """Makes the session's row due for grading, since a judge's result decides its outcome."""
    if result.tier in (Tier.PANEL, Tier.SINGLE):
        grades.expire_sessions(store, [result.session_id])


def _corrections(result: Evaluation) -> dict[str, RequestCorrection]:
    return {request.step_id: request.correction for request in result.requests if request.correction}


def _is_in_progress(result: Evaluation) -> bool:
    return result.outcome is not None and result.outcome.status is Status.IN_PROGRESS


def _find(store: Store, reference: str) -> str:
    if found := match(reference, evaluations.ids_starting(store, reference.strip())):
        return found
    raise InputError(tr("No saved result has the id “{id}”. List them with `codeagent-eval history`.", id=reference))
