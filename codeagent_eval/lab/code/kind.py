"""Plays one trial of a code suite."""

from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.lab.code import story
from codeagent_eval.lab.code.asking import prompt_for
from codeagent_eval.lab.code.outcomes import outcome_of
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

_STAND_IN = "x = 1\n"


class CodeDetail(Struct, frozen=True):
    """A trial's detail."""

    answer: str | None = None
    scores: list[Score] = []

    @classmethod
    def of(cls, detail: Raw) -> "CodeDetail":
        return msgspec.json.decode(detail, type=CodeDetail | None) or cls()


class CodeKind:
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
        """Without its problems, which are the run's tasks."""
        # A judge may be shown what the tests saw.
        self._evaluators = sorted(self.suite.evaluators, key=lambda each: not isinstance(each, CodeEvaluator))

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        return scoring.languages_needed(self._evaluators, list(map(problem_of, tasks)))

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]:
        work, problem, calls = CodeDetail.of(before.detail), problem_of(task), []
        if work.answer is None and not before.replies:
            calls.append(Forecast(prompt_for(self._run, self.suite, problem)))
        scored = {each.evaluator for each in work.scores if each.value is not None}
        for each in self._evaluators:
            if isinstance(each, PromptEvaluator) and each.name not in scored:
                from codeagent_eval.lab.evaluators.prompt import question_for

                answer = _STAND_IN * (self._run.max_tokens // 2) if work.answer is None else work.answer
                question = question_for(each, Submission(problem=problem, text=answer), None)
                calls.append(Forecast(question.prompts[0], each.model))
        return calls

    def play(self, attempt: Attempt) -> TrialOutcome:
        work, problem = CodeDetail.of(attempt.detail), problem_of(attempt.task)
        submission = self._submission(attempt, problem, work.answer or "")
        kept = {each.evaluator: each for each in work.scores if each.value is not None}
        means, scores = EvaluatorContext(attempt.sandbox, attempt.judge, attempt.cancel), list[Score]()
        try:
            for evaluator in self._evaluators:
                started = now_ms()
                score = kept.pop(evaluator.name, None) or scoring.evaluate(evaluator, submission, scores, means)
                scores.append(score)
                if attempt.steps and score.code:
                    attempt.steps[-1].calls += story.calls_of(score, score.code, len(scores), started)
        finally:
            attempt.detail = packed(CodeDetail(submission.text, [*scores, *kept.values()]))
        return outcome_of(scores, self.suite.pass_score)

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        work = CodeDetail.of(whole.detail)
        return {"answer": work.answer, "scores": list(map(of_score, work.scores))}

    def summary(self, results: Results, contestant: int | None) -> Json:
        return {}

    def line(self, trial: Json) -> Json | None:
        """As in a file of answers, so that it can be scored again."""
        if trial["answer"] is None:
            return None
        return {
            "task_id": trial["taskId"],
            "completion": trial["answer"],
            "model": trial["model"],
            "passed": trial["passed"],
        }

    def _submission(self, attempt: Attempt, problem: Problem, given: str) -> Submission:
        run, model = self._run, attempt.contestant.model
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
        attempt.steps.append(request_step("\n\n".join(each["content"] for each in prompt.messages)))
        reply = attempt.ask(prompt)
        attempt.steps[-1].timestamp = reply.started_at  # which is earlier, if the reply was kept from another attempt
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
