import shutil

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator, CodeTest
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scoring import evaluate
from codeagent_eval.lab.evaluators.submission import EvaluatorContext, Submission
from codeagent_eval.lab.sandbox.interface import Language


@pytest.fixture
def score(sandboxes):
    """Scores an answer in the real sandbox. `cases` are pairs of input and expected output."""

    def score(answer, cases=(), evaluator=None, language="python", **problem):
        if language == "javascript" and not shutil.which("node"):
            pytest.skip("needs Node.js")
        tests = [CodeTest(input=given, expected_output=expected) for given, expected in cases]
        fields = {"id": "p", "prompt": "Write it.", "entry_point": "add", "test_cases": tests} | problem
        submission = Submission(problem=Problem(language=Language(language), **fields), text=answer)
        means = EvaluatorContext(lambda: sandboxes.lease(CancelToken()), None, CancelToken())
        return evaluate(evaluator or CodeEvaluator(name="Tests"), submission, [], means)

    return score
