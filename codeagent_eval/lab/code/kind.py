"""Plays one trial of a code suite."""

from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.lab.code import session_calls
from codeagent_eval.lab.code.outcomes import outcome_of
from codeagent_eval.lab.code.prompts import prompt_for
from codeagent_eval.lab.code.reporting import of_score
from codeagent_eval.lab.evaluators import scoring
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator, PromptEvaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scores import Score
from codeagent_eval.lab.evaluators.submission import EvaluatorContext, Submission
from codeagent_eval.lab.kind import Attempt, Forecast, Json, SuiteWords, packed, request_step
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import Run, TrialOutcome, WholeTrial, native_id_of
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.suites.suite import Suite
from codeagent_eval.llm.providers import route_of

_USUAL_PLACEHOLDERS = 250
_PLACEHOLDER_ANSWER = "x = 1\n"


class CodeDetail(Struct, frozen=True):
    """Holds what is stored about a code trial: the answer and its scores."""

    answer: str | None = None
    scores: list[Score] = []

    @classmethod
    def of(cls, detail: Raw) -> "CodeDetail":
        return msgspec.json.decode(detail, type=CodeDetail | None) or cls()


class CodeKind:
    """Implements `SuiteKind` for code suites."""

    name = "code"
    vocabulary = SuiteWords(
        task=mark("Problem"),
        tasks=mark_plural("{n} problem", "{n} problems"),
        sent=mark("The problems, and any answers that a judge is to score, are sent to:"),
        guide=mark(
            "pass@k is the chance that one of k answers passes. Each band is its 95% interval over problems. "
            "Choose a cell to see its code and tests."
        ),
    )
    columns: Sequence[str] = ()
    is_quick = False

    def __init__(self, run: Run) -> None:
        self._run = run
        self.suite = msgspec.json.decode(run.setup, type=Suite)
        """It has no problems, since those are stored as the run's tasks."""
        # A judge may be shown what the tests saw.
        self._evaluators = sorted(self.suite.evaluators, key=lambda evaluator: not isinstance(evaluator, CodeEvaluator))

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        return scoring.languages_needed(self._evaluators, list(map(problem_of, tasks)))

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]:
        detail = CodeDetail.of(before.detail)
        problem = problem_of(task)
        calls = []
        if detail.answer is None and not before.replies:
            calls.append(Forecast(prompt_for(self._run, self.suite, problem)))
        scored = {score.evaluator for score in detail.scores if score.value is not None}
        for evaluator in self._evaluators:
            if isinstance(evaluator, PromptEvaluator) and evaluator.name not in scored:
                from codeagent_eval.lab.evaluators.prompt import question_for

                placeholders = [
                    _PLACEHOLDER_ANSWER * lines for lines in (self._run.max_tokens // 2, _USUAL_PLACEHOLDERS)
                ]
                answers = placeholders if detail.answer is None else [detail.answer]
                prompts = [
                    question_for(evaluator, Submission(problem=problem, text=answer), None).prompts[0]
                    for answer in answers
                ]
                usual = min(prompts, key=lambda prompt: prompt.estimated_tokens().input)
                calls.append(Forecast(prompts[0], evaluator.model, usual_prompt=usual))
        return calls

    def play(self, attempt: Attempt) -> TrialOutcome:
        detail = CodeDetail.of(attempt.detail)
        problem = problem_of(attempt.task)
        submission = self._submission(attempt, problem, detail.answer or "")
        kept = {score.evaluator: score for score in detail.scores if score.value is not None}
        context = EvaluatorContext(attempt.sandbox, attempt.judge, attempt.cancel)
        scores = list[Score]()
        try:
            for evaluator in self._evaluators:
                started = now_ms()
                score = kept.pop(evaluator.name, None) or scoring.evaluate(evaluator, submission, scores, context)
                scores.append(score)
                if attempt.steps and score.code:
                    attempt.steps[-1].calls += session_calls.calls_of(score, score.code, len(scores), started)
        finally:
            attempt.detail = packed(CodeDetail(submission.text, [*scores, *kept.values()]))
        return outcome_of(scores, self.suite.pass_score)

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        detail = CodeDetail.of(whole.detail)
        return {"answer": detail.answer, "scores": list(map(of_score, detail.scores))}

    def summary(self, results: Results, contestant: int | None) -> Json:
        return {}

    def line(self, trial: Json) -> Json | None:
        """Returns the trial as a line of a file of answers, so that it can be scored again."""
        if trial["answer"] is None:
            return None
        return {
            "task_id": trial["taskId"],
            "completion": trial["answer"],
            "model": trial["model"],
            "passed": trial["passed"],
        }

    def _submission(self, attempt: Attempt, problem: Problem, given: str) -> Submission:
        run = self._run
        model = attempt.contestant.model
        submission = Submission(
            problem=problem,
            text=given,
            dimension_description=self.suite.dimensions.get(problem.dimension, ""),
            run_id=run.id,
            run_name=run.name,
            trial_id=native_id_of(run, attempt.trial),
            model=attempt.contestant.name,
        )
        if model is None:
            return submission
        prompt = prompt_for(run, self.suite, problem)
        attempt.steps.append(request_step("\n\n".join(message["content"] for message in prompt.messages)))
        reply = attempt.ask(prompt)
        attempt.steps[-1].timestamp = reply.started_at  # A reply from an earlier attempt is older than the request.
        attempt.steps.append(attempt.step_of(reply, "reply"))
        return structs.replace(
            submission,
            text=reply.completion.text,
            provider=model.provider or route_of(model.model),
            tokens=reply.completion.tokens,
            duration_ms=reply.ended_at - reply.started_at,
            cost_usd=reply.cost_usd,
        )


def problem_of(task: Raw) -> Problem:
    return msgspec.json.decode(task, type=Problem)
