"""Implements the CODE evaluator, which runs an answer and scores it by its tests or by a grading script."""

import re

from msgspec import structs

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.grades import round_half_up
from codeagent_eval.core.text.i18n import mark, mark_plural
from codeagent_eval.core.text.phrases import Words, phrase, sentences
from codeagent_eval.lab.evaluators import stubs
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator
from codeagent_eval.lab.evaluators.extraction import extract
from codeagent_eval.lab.evaluators.harness import Harness, HarnessJob, merged
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scores import (
    CodeResult,
    Extracted,
    Score,
    ScoreParts,
    TestResult,
    TestStatus,
    score_by,
)
from codeagent_eval.lab.evaluators.submission import EvaluatorContext, Submission
from codeagent_eval.lab.evaluators.testing import AnswerTester, how_it_ended
from codeagent_eval.lab.sandbox.interface import Execution

_SCORE = re.compile(r"SCORE:[ \t]*(-?\d{1,9}(?:\.\d+)?)", re.IGNORECASE)


def fitted(evaluator: CodeEvaluator, problem: Problem) -> CodeEvaluator:
    """Returns the evaluator with the problem's settings in place of its own. A grading script keeps its language."""
    return structs.replace(
        evaluator,
        language=evaluator.language if evaluator.script else problem.language or evaluator.language,
        entry_point=problem.entry_point or evaluator.entry_point,
        timeout_ms=problem.timeout_ms or evaluator.timeout_ms,
        test_cases=[*problem.test_cases, *evaluator.test_cases],
    )


def code_in(submission: Submission, evaluator: CodeEvaluator) -> Extracted:
    """Returns the answer's code, joined to the stub that it continues. It is blank if the answer is."""
    problem = submission.problem
    entry_point = submission.problem.entry_point or evaluator.entry_point
    found = extract(submission.text, problem.language or evaluator.language, entry_point, evaluator.extraction)
    if not (problem.is_stub and found.code.strip()):
        return found
    return structs.replace(found, code=stubs.joined(problem.prompt, found.code, found.language, entry_point))


def score_code(evaluator: CodeEvaluator, submission: Submission, context: EvaluatorContext) -> Score:
    extracted = code_in(submission, evaluator)
    evaluator = fitted(evaluator, submission.problem)
    if not extracted.code.strip():
        return score_by(evaluator, 0, phrase(mark("The answer holds no code.")), passed=False)
    with context.sandbox() as sandbox:
        harness = Harness(evaluator, extracted.code, sandbox, context.cancel)
        if evaluator.script:
            return _by_script(harness, submission.problem, extracted)
        problem = submission.problem
        helpers = stubs.helpers_in(problem.prompt, evaluator.entry_point) if problem.is_stub else ""
        tester = AnswerTester(harness, evaluator.test_cases, problem.test, helpers)
        tester.run()
    run = merged([report.execution for report in tester.reports])
    tests = tester.results
    passed = sum(test.status is TestStatus.PASSED for test in tests)
    # Code that exits before its entry point can be called does not count as having run.
    was_loaded = not evaluator.entry_point or all(report.named("loaded") for report in tester.reports)
    layers = layers_of(was_loaded and run.succeeded and not run.stderr, passed, len(tests), run.duration_ms)
    compiles = bool(tester.reports[0].named("compiled"))
    code = CodeResult(extracted=extracted, execution=run, syntax_correct=compiles, tests=tests, layers=layers)
    if tester.fault and passed == len(tests) - 1:
        return score_by(evaluator, None, tester.fault, code=code)
    has_passed: bool | None = passed == len(tests)
    if not tests:
        has_passed = None if run.succeeded else False
    value = min(100, layers.runs + layers.tests + layers.speed)
    return score_by(evaluator, value, _summary_of(tests, run), passed=has_passed, code=code)


def layers_of(is_clean: bool, passed: int, total: int, duration_ms: int) -> ScoreParts:
    """Returns the points for running, for the tests, and for speed, which loses one for each half second."""
    return ScoreParts(50 * is_clean, round_half_up(50 * passed / max(total, 1)), max(0, 10 - duration_ms // 500))


def _summary_of(tests: list[TestResult], run: Execution) -> Words:
    if not tests:
        return (
            phrase(mark("It ran, but there is no test to show that it is right."))
            if run.succeeded
            else how_it_ended(run)
        )
    failed = [test for test in tests if test.status is not TestStatus.PASSED]
    count = phrase(
        mark_plural("{passed} of {n} test passed.", "{passed} of {n} tests passed."),
        n=len(tests),
        passed=len(tests) - len(failed),
    )
    if not failed:
        return count
    first = failed[0]
    why = first.note.replace("\n", " · ") if isinstance(first.note, str) else first.note
    expected, actual = (one_line(text or "", 60) for text in (first.expected, first.actual))
    why = why or phrase(mark("Expected {expected}, got {actual}"), expected=expected, actual=actual)
    if len(tests) > 1 and first.status is not TestStatus.NOT_RUN:
        why = phrase(
            mark("{name}: {text}"),
            name=one_line(first.title, 60) if isinstance(first.title, str) else first.title,
            text=why,
        )
    return sentences(count, why)


def _by_script(harness: Harness, problem: Problem, extracted: Extracted) -> Score:
    values = {
        "model_response": extracted.code,
        "test_input": problem.prompt,
        "reference_answer": problem.reference_answer,
        "test_case_metadata": problem.metadata,
    }
    report = harness.run(HarnessJob(script=harness.evaluator.script, values=values))
    run = merged([report.execution])
    printed = "".join(str(event.get("text", "")) for event in report.named("said"))
    # A script that prints the answer, or what that printed, would pass on a score that the answer gave itself.
    claimed = {match[0] for match in _SCORE.finditer(extracted.code)}
    given = [float(match[1]) for match in _SCORE.finditer(printed) if match[0] not in claimed]
    value: float | None
    why: Words
    if given and run.succeeded:
        value = 100 * min(max(given[0], 0), problem.max_score) / problem.max_score
        why = phrase(
            mark("The grading script gave {score} of {most}."), score=f"{given[0]:g}", most=number(problem.max_score)
        )
    elif run.succeeded and _SCORE.search(run.stdout):
        value = 0
        why = phrase(mark("The only score that was printed is the answer's own."))
    elif run.succeeded and report.named("loaded"):
        value = None
        why = phrase(mark("The grading script printed no score. Have it print a line such as SCORE: 80."))
    else:
        value = 0
        why = how_it_ended(run)
    code = CodeResult(
        extracted=extracted,
        execution=run,
        syntax_correct="SyntaxError" not in run.stderr,
        tests=[],
        layers=ScoreParts(0, 0, 0),
        script_score=value,
    )
    return score_by(harness.evaluator, value, why, passed=None if value is None else value == 100, code=code)
