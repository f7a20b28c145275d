"""Describes what happened to a piece of code, for the window and the command line."""

from codeagent_eval.core.text.formatting import duration, number
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.lab.evaluators.scores import CodeResult, TestResult, TestStatus
from codeagent_eval.lab.sandbox.interface import Execution

_STATUSES = {
    TestStatus.PASSED: mark("Passed"),
    TestStatus.FAILED: mark("Failed"),
    TestStatus.TIMED_OUT: mark("Timed out"),
    TestStatus.NOT_RUN: mark("Not run"),
}


def test_status(status: TestStatus) -> str:
    return tr(_STATUSES[status])


def test_facts(test: TestResult) -> list[tuple[str, str]]:
    """Returns a test's values, each with its title. The message has an empty title."""
    actual = None if test.status is TestStatus.PASSED and test.expected is not None else test.actual
    facts = [
        (tr("Input"), test.input),
        (tr("Expected"), test.expected),
        (tr("Got"), actual),
        ("", test.message or None),
    ]
    return [(title, text) for title, text in facts if text is not None]


def layers_line(code: CodeResult) -> str:
    if code.script_score is not None:
        return tr("The grading script gave {score}.", score=number(code.script_score))
    layers = code.layers
    return tr(
        "Runs {runs}/50 · Tests {tests}/50 · Speed {speed}/10", runs=layers.runs, tests=layers.tests, speed=layers.speed
    )


def run_line(run: Execution) -> str:
    facts = [
        tr("Stopped") if run.exit_code is None else tr("Exit code {code}", code=run.exit_code),
        duration(run.duration_ms),
        run.peak_memory_bytes and tr("{n} MB at peak", n=number(round(run.peak_memory_bytes / 2**20))),
        run.files_created and trn("{n} file created", "{n} files created", len(run.files_created)),
        run.backend,
    ]
    return " · ".join(str(fact) for fact in facts if fact)
