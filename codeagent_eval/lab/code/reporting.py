"""Builds the JSON of a code trial's scores. The keys are a public contract."""

from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.evaluators.scores import CodeResult, Score, TestResult
from codeagent_eval.lab.kind import Json
from codeagent_eval.lab.sandbox.interface import Execution


def of_score(score: Score) -> Json:
    return {
        "evaluator": score.evaluator,
        "type": score.type,
        "weight": score.weight,
        "value": score.value,
        "passed": score.passed,
        "justification": score.justification or None,
        "code": score.code and _of_code(score.code),
        "patterns": score.patterns,
        "judge": score.judge,
    }


def _of_code(code: CodeResult) -> Json:
    return {
        "extracted": code.extracted,
        "execution": _of_execution(code.execution),
        "syntaxCorrect": code.syntax_correct,
        "tests": list(map(_of_test, code.tests)),
        "layers": code.layers,
        "scriptScore": code.script_score,
    }


def _of_execution(run: Execution) -> Json:
    return {
        "backend": run.backend,
        "stdout": run.stdout,
        "stderr": run.stderr,
        "exitCode": run.exit_code,
        "durationMs": run.duration_ms,
        "peakMemoryBytes": run.peak_memory_bytes,
        "filesCreated": run.files_created,
        "stop": run.stop,
        "reason": run.reason or None,
    }


def _of_test(test: TestResult) -> Json:
    return {
        "name": english(test.title),
        "status": test.status,
        "input": test.input,
        "expected": test.expected,
        "actual": test.actual,
        "message": test.message or None,
    }
