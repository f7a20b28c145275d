"""Runs a problem's tests on an answer."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from codeagent_eval.core.text.cleaning import clip_middle, without_surrogates
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, Words, phrase
from codeagent_eval.lab.evaluators.definitions import CodeTest
from codeagent_eval.lab.evaluators.harness import Harness, HarnessJob, Report
from codeagent_eval.lab.evaluators.javascript_tests import rewritten
from codeagent_eval.lab.evaluators.matching import printed_matches, returned_matches
from codeagent_eval.lab.evaluators.scores import TestResult, TestStatus
from codeagent_eval.lab.sandbox.interface import Execution, Language, Stop

MAX_TIME_OUTS = 2
"""After this many time-outs the other tests are skipped, or an endless loop would cost its limit for each."""
_SHOWN_LENGTH = 600


class AnswerTester:
    """Runs the test cases and test code on one answer. After `run`, `results` has an entry for each test."""

    def __init__(self, harness: Harness, cases: Sequence[CodeTest], test_code: str, helpers: str) -> None:
        """Prepares the tests. The test code gets the stub's original `helpers`, whatever the answer made of them."""
        self.reports: list[Report] = []
        self.results: list[TestResult] = []
        self.fault: Words = ""
        """This says what is wrong with the problem's test code, which then proves nothing about the answer."""
        self._harness = harness
        self._cases = cases
        self._entry_point = harness.evaluator.entry_point
        self._tests: list[dict[str, Any]] = [{"input": case.input} for case in cases]
        if test_code.strip():
            is_javascript = harness.evaluator.language is Language.JAVASCRIPT
            self._tests.append({"code": rewritten(test_code) if is_javascript else test_code, "helpers": helpers})
        self._arities = sorted({len(case.input) for case in cases if isinstance(case.input, list)})

    def run(self) -> None:
        if not self._tests:
            self._start(HarnessJob(as_program=not self._entry_point))
        while len(self.results) < len(self._tests):
            if why := self._reason_to_give_up():
                self._add(TestStatus.NOT_RUN, message=why)
            elif not self._entry_point and len(self.results) < len(self._cases):
                self._run_with_stdin(self._cases[len(self.results)])
            else:
                self._call_the_rest()

    def _reason_to_give_up(self) -> Words:
        if self.reports and not self.reports[-1].named("compiled"):
            return how_it_ended(self.reports[-1].execution)
        if sum(report.execution.stop is Stop.TIME for report in self.reports) >= MAX_TIME_OUTS:
            return phrase(mark("Earlier tests ran out of time."))
        return ""

    def _start(self, job: HarnessJob, stdin: str = "") -> Report:
        self.reports.append(self._harness.run(job, stdin))
        return self.reports[-1]

    def _run_with_stdin(self, case: CodeTest) -> None:
        given = "" if case.input is None else _as_text(case.input)
        run = self._start(HarnessJob(as_program=True), given if given.endswith("\n") else f"{given}\n").execution
        if not run.succeeded:
            self._add(_status_of(run), run.stdout or None, how_it_ended(run))
        elif printed_matches(case.expected_output, run.stdout):
            self._add(TestStatus.PASSED, run.stdout)
        else:
            hint = phrase(mark("It printed nothing. To have a function called, name it as the entry point."))
            self._add(TestStatus.FAILED, run.stdout, "" if run.stdout.strip() else hint)

    def _call_the_rest(self) -> None:
        """Runs the remaining tests in one process. If a test ends the process, the next call runs those after it."""
        waiting = self._tests[len(self.results) :]
        report = self._start(HarnessJob(entry_point=self._entry_point, tests=waiting, arities=self._arities))
        events = report.named("test")[: len(waiting)]
        run = report.execution
        for event in events:
            self._add_event(event)
        if not report.named("loaded"):
            for _ in waiting[len(events) :]:
                self._add(
                    TestStatus.TIMED_OUT if run.stop is Stop.TIME else TestStatus.NOT_RUN, None, how_it_ended(run)
                )
        elif len(events) < len(waiting) and report.named("held") and run.stop is Stop.TIME:
            self._add(TestStatus.PASSED)  # Its assertions held, and the time ran out on the harness's decoys.
        elif len(events) < len(waiting):
            self._add(_status_of(run), None, how_it_ended(run))

    def _add_event(self, event: dict[str, Any]) -> None:
        if event.get("fault"):
            self.fault = _fault_of(event)
            self._add(TestStatus.NOT_RUN, message=self.fault)
            return
        if event.get("unchecked"):
            self._add(TestStatus.FAILED, message=phrase(mark("None of the test code's assertions ran on this answer.")))
            return
        position = len(self.results)
        value = event.get("value")
        passed = "error" not in event
        if passed and position < len(self._cases):
            passed = isinstance(value, str) and returned_matches(self._cases[position].expected_output, value)
        actual = _readable(value) if isinstance(value, str) else event.get("actual")
        self._add(TestStatus.PASSED if passed else TestStatus.FAILED, actual, str(event.get("error", "")))
        if "input" in event:
            self.results[-1] = structs.replace(self.results[-1], input=_shown(event["input"]))

    def _add(self, status: TestStatus, actual: object = None, message: Words = "") -> None:
        position = len(self.results)
        note = message if isinstance(message, Phrase) else _shown(message) or ""
        result = TestResult(title=phrase(mark("Test code")), status=status, actual=_shown(actual), note=note)
        if position < len(self._cases):
            case = self._cases[position]
            written = _as_json if self._entry_point else _as_text
            name = case.name or case.description or phrase(mark("Test {n}"), n=position + 1)
            given = _shown(written(case.input))
            expected = _shown(written(case.expected_output))
            result = structs.replace(result, title=name, input=given, expected=expected)
        self.results.append(result)


def how_it_ended(run: Execution) -> Words:
    if run.why:
        return run.why
    lines = [line for line in run.stderr.splitlines() if line.strip() and not line.startswith((" ", "Node.js v"))]
    if run.exit_code and lines:
        return lines[-1]
    return phrase(mark("It exited early, with code {code}."), code=run.exit_code)


def _fault_of(event: dict[str, Any]) -> Words:
    if event["fault"] == "idle":
        return phrase(mark("The test code passes whatever the answer returns. Have it assert something."))
    if event["fault"] == "unrun":
        words = mark(
            "The test code never runs {name} on line {line}: nothing calls it, a later test has its name, "
            "or the code exits first."
        )
        return phrase(words, name=_shown(event.get("name")) or "", line=_shown(event.get("line")) or "")
    return phrase(mark("The test code cannot run. {why}"), why=_shown(event.get("error")) or "")


def _status_of(run: Execution) -> TestStatus:
    return TestStatus.TIMED_OUT if run.stop is Stop.TIME else TestStatus.FAILED


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else _as_json(value)


def _readable(as_json: str) -> str:
    try:
        return _as_json(json.loads(as_json))
    except (ValueError, RecursionError):
        return as_json


def _shown(value: object) -> str | None:
    return None if value is None else without_surrogates(clip_middle(str(value), _SHOWN_LENGTH))
