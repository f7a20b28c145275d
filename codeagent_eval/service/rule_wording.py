"""Asks the judge for better wording of a lesson's rule. The answer is only a suggestion, and is never written here."""

import re
from dataclasses import dataclass
from functools import partial

from msgspec import Struct

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.lessons import Lesson
from codeagent_eval.core.redaction import excerpt
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.grading.answers import Sentence
from codeagent_eval.grading.prompting import question
from codeagent_eval.instructions.markdown import CODE_SPAN
from codeagent_eval.instructions.rule_line import MAX_LENGTH, safe_line
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.messages import ModelError, no_judge
from codeagent_eval.llm.questions import Question
from codeagent_eval.service.judges import JudgeOptions, Judges, chosen_judges
from codeagent_eval.service.plans import Consent, SendPlan
from codeagent_eval.service.sessions import Sessions

_MAX_ANSWER_TOKENS = 400
_MAX_PROBLEM_LENGTH = 600
_ADDRESS = re.compile(r"\w+://[^\s`]*\w")


class _Wording(Struct):
    wording: Sentence


@dataclass(frozen=True)
class WordingRequest:
    """Holds a request of which nothing has been sent, so that the user can first see its `plan`."""

    lesson: Lesson
    judges: Judges
    question: Question[_Wording]
    plan: SendPlan


def prepare(sessions: Sessions, lesson: Lesson, rule: str, options: JudgeOptions) -> WordingRequest:
    """Builds the question from the lesson's problem and the rule alone. Raises `ModelError` if no judge is set up."""
    if (judges := chosen_judges(sessions.app, options)) is None:
        raise no_judge()
    data = f"Mistake: {excerpt(lesson.problem, _MAX_PROBLEM_LENGTH)}\nDraft: {safe_line(rule)}"
    check = partial(_check, data=data)
    asked = question(
        tr("Wording"), "rule_wording", _Wording, [data], _MAX_ANSWER_TOKENS, check=check, limit=str(MAX_LENGTH)
    )
    return WordingRequest(lesson, judges, asked, judges.plan([asked]))


def ask_judge(sessions: Sessions, request: WordingRequest, consent: Consent, cancel: CancelToken) -> str:
    """Records the user's consent, and returns the judge's line. Raises `ModelError` if it gave no usable one."""
    request.judges.record_consent(request.plan, consent)
    model_session = request.judges.model_session(f"lesson:{request.lesson.id}", request.lesson.sessions, cancel)
    with operation(sessions.app.bus, "wording", sessions.library_ref.path):
        ((_, answer),) = model_session.ask([request.question])
        if isinstance(answer, ModelError):
            raise answer
    return safe_line(answer.value.wording)


def _check(answer: _Wording, data: str) -> None:
    """Raises `ModelError`, which has the model try again, for a line that is unfit or names anything new to run."""
    try:
        line = safe_line(answer.wording)
    except InputError:
        raise ModelError(phrase(mark("The line was empty, or over {n} characters."), n=MAX_LENGTH)) from None
    if any(named.strip() not in data for named in [*CODE_SPAN.findall(line), *_ADDRESS.findall(line)]):
        raise ModelError(phrase(mark("The line named a command or an address that is not in the lesson.")))
