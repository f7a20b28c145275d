"""Evaluating a session with the judge that the user has set up."""

from pathlib import Path

from msgspec import Struct

from codeagent_eval.core.errors import AppError, InputError
from codeagent_eval.core.evaluation import Evaluation, Tier
from codeagent_eval.core.events import EvaluationFinished, Notice
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.prices import PriceBook
from codeagent_eval.core.session import Tokens, Usage
from codeagent_eval.core.settings import JudgeSettings
from codeagent_eval.core.summary import Summary
from codeagent_eval.export.reports import redacted
from codeagent_eval.grading.bench import Bench
from codeagent_eval.grading.cascade import first_prompts, no_judge, run_cascade
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import history, inspection
from codeagent_eval.llm.messages import Prompt
from codeagent_eval.llm.providers import overridden
from codeagent_eval.service.app import App
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.sources.code_agent.locations import AGENT as CODE_AGENT
from codeagent_eval.sources.code_agent.write_back import write_back

_BYTES_PER_TOKEN = 3.5


class Options(Struct, frozen=True, kw_only=True):
    tier: Tier | None = None
    """`None` runs the cascade. A named tier does not fall back."""
    rubric: str = DEFAULT_RUBRIC
    model: str | None = None
    api_base: str | None = None
    save: bool = True


class PlannedRequest(Prompt, frozen=True, kw_only=True):
    model: str
    api_base: str | None


class DryRun(Struct, frozen=True, rename="camel"):
    requests: list[PlannedRequest]
    estimated_cost_usd: float | None
    """If every reply runs to its limit. `None` for an unpriced model."""


def evaluate(sessions: Sessions, summary: Summary, options: Options, cancel: CancelToken) -> Evaluation:
    """Progress goes to the bus. A cancelled or unscored evaluation is not saved."""
    app = sessions.app
    judge = chosen_judge(app, options)
    dossier, transcript = app.background.call(
        cancel, inspection.dossier, sessions.shelf, summary.id, options.rubric, options.save
    )
    bench = None
    if judge:
        bench = Bench(app.gateway, app.keys.endpoint(judge), PriceBook(app.settings.prices), cancel)
    result = redacted(run_cascade(dossier, options.tier, bench, app.bus))
    cancel.check()
    if options.save and result.overall_score is not None:
        history.save(sessions.shelf, result, transcript)
        if app.settings.write_back and summary.agent == CODE_AGENT and not sessions.scope.demo:
            _write_back(app, summary, result)
    app.bus.publish(EvaluationFinished(summary.id, result))
    return result


def dry_run(sessions: Sessions, summary: Summary, options: Options) -> DryRun:
    if not (judge := chosen_judge(sessions.app, options)):
        if options.tier in (Tier.PANEL, Tier.SINGLE):
            raise no_judge()
        return DryRun([], 0.0)
    endpoint = sessions.app.keys.endpoint(judge)
    prompts = first_prompts(inspection.dossier(sessions.shelf, summary.id, options.rubric, False)[0], options.tier)
    requests = [
        PlannedRequest(
            model=endpoint.model,
            api_base=endpoint.api_base,
            messages=prompt.messages,
            max_tokens=prompt.max_tokens,
            response_format=prompt.response_format,
        )
        for prompt in prompts
    ]
    usage = [Usage(request="", model=endpoint.model, tokens=_estimated_tokens(prompt)) for prompt in prompts]
    return DryRun(requests, PriceBook(sessions.app.settings.prices).spend(usage, recorded=True).cost_usd)


def test_connection(app: App, judge: JudgeSettings, key: str | None, cancel: CancelToken) -> None:
    """Make one small call, with no session text in it. Raises `AppError` if it fails."""
    if not judge.is_set_up:
        raise InputError(tr("Enter a model first."))
    prompt = Prompt(messages=[{"role": "user", "content": "Reply with the word OK."}], max_tokens=16)
    endpoint = app.keys.endpoint(judge, key)
    cancel.check()
    cancel.result(app.gateway.submit(endpoint, prompt))


def chosen_judge(app: App, options: Options) -> JudgeSettings | None:
    judge = overridden(app.settings.judge, options.model, options.api_base)
    return judge if judge.is_set_up and options.tier is not Tier.RULES else None


def _estimated_tokens(prompt: Prompt) -> Tokens:
    size = sum(len(message["content"].encode()) for message in prompt.messages)
    return Tokens(input=round(size / _BYTES_PER_TOKEN), output=prompt.max_tokens)


def _write_back(app: App, summary: Summary, result: Evaluation) -> None:
    try:
        write_back(Path(summary.path), summary.native_id, result)
    except AppError as error:
        app.bus.publish(Notice(tr("The result is saved, but was not copied to Code Agent: {error}", error=error)))
