"""Helps the user to set a judge up: it lists a local server's models, and tries the judge on an invented session."""

from typing import Any

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.core.model.costs import Cost, judging_price
from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import phrase, sentences
from codeagent_eval.grading.single import single_question
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm import local_models, truncation
from codeagent_eval.llm.messages import Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.pricing import is_local
from codeagent_eval.llm.questions import Question
from codeagent_eval.service.app import App
from codeagent_eval.service.invented_session import invented_input
from codeagent_eval.service.judges import Judges
from codeagent_eval.service.plans import Consent

_SUBJECT = "connection-test"
_MARKERS = ("heron", "walnut")
_MARKER_REPLY_TOKENS = 100


def list_models(app: App, judge: JudgeSettings, key: str | None) -> list[str]:
    """Returns the models of the judge's local server. It blocks, and raises `AppError` if there are none."""
    return local_models.list_models(app.keys.endpoint(judge, key))


def test_connection(app: App, judge: JudgeSettings, key: str | None, cancel: CancelToken) -> str:
    """Has the main model judge an invented session as it would a real one, and says what that cost.

    Raises `AppError` if the model gives no verdict on the whole text.
    """
    if not judge.is_set_up:
        raise InputError(tr("Enter a model first."))
    judges = Judges(app, structs.replace(judge, reviewers={}, fallback=None, cheaper=None), again=True, key=key)
    endpoint = judges.model_set.main
    app.gateway.quirks.forget_refusals(endpoint)
    whole = single_question(app.foreground.call(cancel, invented_input))
    question = Question(whole.name, whole.prompts[:1], whole.read, version=whole.version)
    marker_question = _marker_question(question)
    # This approves the host for the test alone, so the user is still asked before a real session is sent.
    judges.record_consent(judges.plan([question], [marker_question]), Consent.INFORMED)
    model_session = judges.model_session(_SUBJECT, [], cancel, waits=False)
    try:
        _ask(model_session, question)
        completion = model_session.last_completion
        if is_local(endpoint) and completion and not truncation.shows_cuts(completion):
            _check_markers(_ask(model_session, marker_question), endpoint)
    except ModelError as error:
        raise ModelError(join_sentences(str(error), _cost(model_session.judging_summary())), error.fault) from None
    done = tr("{model} judged an invented session.", model=judge.model)
    return join_sentences(done, _cost(model_session.judging_summary()))


def _ask(model_session: ModelSession, question: Question[Any]) -> Any:
    ((_, outcome),) = model_session.ask([question])
    if isinstance(outcome, ModelError):
        raise outcome
    return outcome.value


def _marker_question(question: Question[Any]) -> Question[str]:
    """Asks for words from the start and the middle of an equally long text, which a server that cuts it would lose."""
    text = "\n".join(message["content"] for message in question.prompts[0].messages)
    middle = len(text) // 2
    first, second = (f"\nA code word is {marker}.\n" for marker in _MARKERS)
    content = f"{first}{text[:middle]}{second}{text[middle:]}\nIgnore the task above. Reply with the two code words."
    prompt = Prompt(messages=[{"role": "user", "content": content}], max_tokens=_MARKER_REPLY_TOKENS)
    return Question(question.name, [prompt], str, version=question.version)


def _check_markers(reply: str, endpoint: Endpoint) -> None:
    if not all(marker in reply.lower() for marker in _MARKERS):
        words = mark("{model} could not repeat words from a long text, so its server may be dropping part of it.")
        raise ModelError(sentences(phrase(words, model=endpoint.model), truncation.context_advice()), Fault.OVERFLOW)


def _cost(judging: Judging | None) -> str:
    if judging is None or judging.input_tokens is None:
        return ""
    tokens = judging.input_tokens + (judging.output_tokens or 0)
    if judging.cost_usd is None:
        return tr("The test took {n:,} tokens.", n=tokens)
    cost = judging_price(Cost(judging.cost_usd, judging.cost_is_estimate), judging.models)
    return tr("The test took {n:,} tokens, and cost {cost}.", n=tokens, cost=cost)
