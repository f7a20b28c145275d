"""Implements the PROMPT evaluator, which has a judge score an answer by the user's template."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.i18n import in_english, mark
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.grading.prompting import enclosed, prompt_text, question
from codeagent_eval.lab.evaluators.code import code_in
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator, PromptEvaluator
from codeagent_eval.lab.evaluators.scores import CodeResult, Score, score_by
from codeagent_eval.lab.evaluators.submission import EvaluatorContext, Submission
from codeagent_eval.lab.evaluators.variables import PLACEHOLDER, UNTRUSTED, as_text, values_of
from codeagent_eval.llm.messages import Fault, ModelError
from codeagent_eval.llm.questions import Question

_LONGEST_VALUES = (40_000, 8000, 1500)
"""These limits on a variable's characters are tried in turn, until the prompt fits the judge's context."""


class _Verdict(Struct):
    """Holds the judge's answer. Its fields are in the order in which the judge should write them."""

    reasoning: str
    score: float


@in_english()
def question_for(evaluator: PromptEvaluator, submission: Submission, code: CodeResult | None) -> Question[Any]:
    """Returns the question for the judge. It is always in English, so that scores and cached answers do not vary."""
    extracted = code.extracted if code else code_in(submission, evaluator.execution or CodeEvaluator(name=""))
    values = values_of(evaluator, submission, extracted, code)
    most = submission.problem.max_score

    def check(verdict: _Verdict) -> None:
        if not 0 <= verdict.score <= most:
            raise ModelError(phrase(mark("The score must be from 0 to {most:g}."), most=most), Fault.REJECTED)

    sizes = dict.fromkeys(_filled(evaluator.template, values, longest) for longest in _LONGEST_VALUES)
    asked = question(
        evaluator.name,
        "lab_judge",
        _Verdict,
        [f"{text}\n\n{prompt_text('after_data')}" for text in sizes],
        evaluator.max_tokens,
        check=check,
        is_enclosed=True,
        instructions=_filled(evaluator.system_prompt, values, _LONGEST_VALUES[-1]),
        max_score=f"{most:g}",
    )
    return replace(
        asked, prompts=[structs.replace(prompt, temperature=evaluator.temperature) for prompt in asked.prompts]
    )


def score_by_judge(
    evaluator: PromptEvaluator, submission: Submission, code: CodeResult | None, context: EvaluatorContext
) -> Score:
    """Returns the judge's score, or no score if its verdict cannot be read. Any other failure raises `ModelError`."""
    own_run = code if evaluator.execution else None
    try:
        answer = context.judge(evaluator.model, question_for(evaluator, submission, code))
    except ModelError as error:
        if error.fault is not Fault.REJECTED:
            raise
        return score_by(evaluator, None, phrase(mark("The judge gave no usable score. {why}"), why=error), code=own_run)
    value = 100 * answer.value.score / submission.problem.max_score
    return score_by(evaluator, value, one_line(answer.value.reasoning, 2000), judge=answer.model, code=own_run)


def _filled(template: str, values: Mapping[str, Any], longest: int) -> str:
    """Fills in the template in one pass, so that braces in an answer stay as they are."""

    def text_of(name: str) -> str:
        text = clip_middle(redact(as_text(values[name])), longest)
        return enclosed(text) if name in UNTRUSTED else text

    return PLACEHOLDER.sub(lambda found: text_of(found[1].strip()), template)
