"""Builds the prompt for a problem. It never holds the tests or the reference answer."""

import re
from string import Template

from codeagent_eval.core.redaction import without_own_keys
from codeagent_eval.grading.prompting import prompt_text
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.kind import prompt_of
from codeagent_eval.lab.runs import Run
from codeagent_eval.lab.sandbox.interface import Language
from codeagent_eval.lab.suites.suite import Suite
from codeagent_eval.llm.messages import Prompt

_NAMES = {Language.PYTHON: "Python", Language.JAVASCRIPT: "JavaScript", Language.SHELL: "shell"}


def prompt_for(run: Run, suite: Suite, problem: Problem) -> Prompt:
    messages = [{"role": "system", "content": suite.system_prompt}] if suite.system_prompt else []
    messages.append({"role": "user", "content": without_own_keys(_request(suite, problem))})
    return prompt_of(run, messages)


def _request(suite: Suite, problem: Problem) -> str:
    """Returns the problem's text and, if the answer will be run, the form that the code must have."""
    runner = next((evaluator for evaluator in suite.evaluators if isinstance(evaluator, CodeEvaluator)), None)
    if runner is None and not problem.is_stub:
        return problem.prompt
    language = problem.language or (runner.language if runner else Language.PYTHON)
    entry_point = problem.entry_point or (runner.entry_point if runner else "")
    template = "answer_function" if entry_point else "answer_program"
    if problem.is_stub:
        template = "answer_stub"
    return Template(prompt_text(template)).substitute(
        problem=problem.prompt.strip("\n"),
        language=_NAMES[language],
        tag=language.value,
        entry_point=entry_point,
        fence="`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", problem.prompt))]),
    )
