"""Compares candidate solutions with the judge that the user has set up."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.comparison import (
    FEWEST_CANDIDATES,
    LONGEST_TASK,
    MAX_CANDIDATES,
    Candidate,
    OrderAnswered,
    free_name,
)
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.grading.compare.asking import ComparisonQuestions
from codeagent_eval.grading.compare.deciding import ComparisonAnswers
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.views import candidates as reading
from codeagent_eval.llm.messages import no_judge
from codeagent_eval.service.judges import JudgeOptions, Judges, chosen_judges
from codeagent_eval.service.plans import Consent, SendPlan
from codeagent_eval.service.sessions import Sessions


@dataclass(frozen=True)
class PreparedComparison:
    """Holds a comparison of which nothing has been sent, so that the user can first see its `plan`."""

    task: str
    candidates: list[Candidate]
    judges: Judges
    questions: ComparisonQuestions
    plan: SendPlan


def check_request(task: str, count: int) -> None:
    """Raises `InputError` for a bad task or number of candidates. Call it before anything is read."""
    if not FEWEST_CANDIDATES <= count <= MAX_CANDIDATES:
        remedy = tr("Add more.") if count < FEWEST_CANDIDATES else tr("Leave some out.")
        raise InputError(tr("A comparison takes two to six candidates, not {n}. {remedy}", n=count, remedy=remedy))
    if not task.strip():
        raise InputError(tr("The task is empty. Say what the candidates were meant to do."))
    if len(task) > LONGEST_TASK:
        raise InputError(tr("The task is over the limit of {n:,} characters. Shorten it.", n=LONGEST_TASK))


def from_session(
    sessions: Sessions, summary: Summary, name: str, cancel: CancelToken, *, with_preview: bool = True
) -> Candidate:
    """Makes a candidate of a session. Without a preview, the session is not read until `prepare`."""
    if summary.grade is None:
        raise InputError(tr("The agent did nothing in {name}. Choose another session.", name=name))
    if not with_preview:
        return Candidate(name, "", summary.id)
    return sessions.app.background.call(cancel, reading.from_session, sessions.library_ref, summary.id, name)


def with_unique_names(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Returns the candidates with any repeated names made unique."""
    named: list[Candidate] = []
    for candidate in candidates:
        taken = [earlier.name for earlier in named]
        named.append(structs.replace(candidate, name=free_name(candidate.name, taken)))
    return named


def prepare(
    sessions: Sessions, task: str, candidates: list[Candidate], options: JudgeOptions, cancel: CancelToken
) -> PreparedComparison:
    """Builds the questions. Raises `InputError` for an unusable candidate, and `ModelError` if no judge is set up."""
    check_request(task, len(candidates))
    if (judges := chosen_judges(sessions.app, options)) is None:
        raise no_judge()
    texts = sessions.app.background.call(
        cancel, reading.candidate_texts, sessions.library_ref, task, candidates, judges.depth
    )
    questions = ComparisonQuestions([candidate.name for candidate in candidates], texts)
    return PreparedComparison(task, candidates, judges, questions, judges.plan(questions.questions))


def ask_judge(
    sessions: Sessions, prepared: PreparedComparison, subject: str, consent: Consent, cancel: CancelToken
) -> ComparisonAnswers:
    """Records the user's consent and asks the judge. Raises `ModelError` if the judge could not be asked at all.

    Progress is published on the bus, in events that name the `subject`.
    """
    prepared.judges.record_consent(prepared.plan, consent)
    session_ids = [candidate.session_id for candidate in prepared.candidates if candidate.session_id]
    with operation(sessions.app.bus, "comparison", sessions.library_ref.path):
        return prepared.questions.ask(
            prepared.judges.model_session(subject, session_ids, cancel),
            lambda name, done: sessions.app.bus.publish(OrderAnswered(subject, name, done, len(prepared.candidates))),
        )
