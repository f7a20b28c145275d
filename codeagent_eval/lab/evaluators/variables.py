"""Computes the values of the variables in a judge's template."""

import json
import re
from datetime import UTC, datetime
from typing import Any

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.thinking import without_thinking
from codeagent_eval.lab.evaluators.definitions import PromptEvaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.evaluators.scores import CodeResult, Extracted
from codeagent_eval.lab.evaluators.submission import Submission
from codeagent_eval.lab.sandbox.interface import Execution, Language, Stop

UNTRUSTED = frozenset(
    {
        "model_response",
        "code_execution_result",
        "code_execution_result.stdout",
        "code_execution_result.stderr",
        "code_execution_result.test_results",
        "EXECUTION_OUTPUT",
        "EXECUTION_ERROR",
        "FAILURE_MESSAGE",
        "OUTPUT_JSON",
        "EXTRACTED_CODE",
    }
)
"""The answer controls the text of these variables."""
_LEVELS = ("excellent", "good", "fair", "poor")
_ERROR_WORDS = {
    "syntax": r"syntax|IndentationError|TabError",
    "timeout": r"timeout|timed out",
    "memory": r"memory",
    "import": r"ImportError|ModuleNotFound|cannot find module",
    "runtime": r"runtime|\b(?!Permission|OS)\w+(?:Error|Exception)\b",
    "permission": r"permission|denied|not permitted|read-only",
}
_STOPPED_FOR = {Stop.TIME: "timeout", Stop.MEMORY: "memory"} | dict.fromkeys(
    (Stop.WRITE, Stop.READ, Stop.NETWORK), "permission"
)
_COMMENT = {Language.PYTHON: r"(?m)(?:^|\s)#|\"\"\"|'''", Language.JAVASCRIPT: r"(?m)(?:^|\s)/[/*]"}


def values_of(
    evaluator: PromptEvaluator, submission: Submission, extracted: Extracted, code: CodeResult | None
) -> dict[str, Any]:
    problem = submission.problem
    return {
        "test_case_input": problem.prompt,
        "model_response": without_thinking(submission.text),
        "reference_answer": problem.reference_answer,
        "max_score": problem.max_score,
        "dimension_name": problem.dimension,
        "dimension_description": submission.dimension_description,
        "task_name": submission.run_name,
        "model_name": submission.model,
        "model_provider": submission.provider,
        "evaluator_name": evaluator.name,
        "test_case_metadata": problem.metadata,
        "test_case_metadata.category": problem.metadata.get("category"),
        "test_case_metadata.tags": problem.metadata.get("tags"),
        **_usage("tested_model", submission.tokens, submission.duration_ms, submission.cost_usd),
        **_usage("evaluator_model", None, None, None),  # The judge has not been asked yet.
        **_execution_values(code),
        **_code_values(extracted),
        "HYBRID_EVALUATION_SUCCESS": code is not None and code.execution.succeeded,
        "EVALUATION_TIMESTAMP": datetime.now(UTC).isoformat(timespec="seconds"),
        "TASK_ID": submission.run_id,
        "SUBTASK_ID": submission.trial_id,
    }


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float):
        return f"{value:.10f}".rstrip("0").rstrip(".")
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def _usage(whose: str, tokens: Tokens | None, duration_ms: int | None, cost_usd: float | None) -> dict[str, float]:
    tokens = tokens or Tokens()
    return {
        f"{whose}_prompt_tokens": tokens.prompt,
        f"{whose}_completion_tokens": tokens.output,
        f"{whose}_total_tokens": tokens.total,
        f"{whose}_execution_time_ms": duration_ms or 0,
        f"{whose}_cost_usd": cost_usd or 0,
    }


def _execution_values(code: CodeResult | None) -> dict[str, Any]:
    run = code.execution if code else Execution(backend="", sandbox_id="")
    succeeded = run.succeeded
    printed = _printed_json(run.stdout)
    error = "\n".join(filter(None, [run.stderr.strip(), run.reason]))
    parts = {
        "stdout": run.stdout,
        "stderr": run.stderr,
        "execution_status": code and _status(run),
        "execution_time_ms": run.duration_ms,
        "test_results": code and _test_results(code),
    }
    failed = code is not None and not succeeded
    return {
        "code_execution_result": code and parts | {"exit_code": run.exit_code, "stopped_because": run.reason or None},
        **{f"code_execution_result.{name}": value for name, value in parts.items()},
        "EXECUTION_SUCCESS": succeeded,
        "EXECUTION_OUTPUT": run.stdout,
        "EXECUTION_ERROR": error,
        "EXECUTION_TIME": run.duration_ms,
        "MEMORY_USAGE": run.peak_memory_bytes or 0,
        "EXIT_CODE": -1 if code and run.exit_code is None else run.exit_code or 0,
        "PERFORMANCE_LEVEL": code and _LEVELS[sum(run.duration_ms >= limit for limit in (1000, 5000, 15_000))],
        "ERROR_TYPE": f"{_error_type(run)}_error" if failed else "",
        "SUCCESS_MESSAGE": "The code ran to its end." if succeeded else "",
        "FAILURE_MESSAGE": (error.rpartition("\n")[2] or "The code did not run to its end.") if failed else "",
        "HAS_OUTPUT": bool(run.stdout.strip()),
        "OUTPUT_JSON": printed,
        "IS_VALID_JSON": printed is not None,
    }


def _status(run: Execution) -> str:
    if run.succeeded:
        return "success"
    return "timeout" if run.stop is Stop.TIME else "failed"


def _code_values(extracted: Extracted) -> dict[str, Any]:
    code = extracted.code
    return {
        "EXTRACTED_CODE": code,
        "CODE_LANGUAGE": extracted.language.value,
        "CODE_LENGTH": len(code),
        "CODE_LINES": len(code.splitlines()),
        "HAS_COMMENTS": bool(re.search(_COMMENT.get(extracted.language, "#"), code)),
        "HAS_FUNCTIONS": bool(re.search(r"\b(?:def|function|lambda)\b|=>", code)),
        "EXTRACTION_METHOD": extracted.method,
        "EXTRACTION_CONFIDENCE": extracted.confidence,
        "EXTRACTION_QUALITY": _LEVELS[sum(extracted.confidence < limit for limit in (90, 70, 50))],
    }


def _test_results(code: CodeResult) -> dict[str, Any]:
    return {
        "passed": code.tests_passed,
        "total": len(code.tests),
        "syntax_correct": code.syntax_correct,
        "functional_correct": 0 < code.tests_passed == len(code.tests),
        "tests": [
            {
                "name": test.name,
                "status": test.status.value,
                "input": test.input,
                "expected": test.expected,
                "actual": test.actual,
                "message": test.message,
            }
            for test in code.tests
        ],
    }


def _error_type(run: Execution) -> str:
    if run.stop in _STOPPED_FOR:
        return _STOPPED_FOR[run.stop]
    error = run.stderr[-4000:]
    return next((kind for kind, words in _ERROR_WORDS.items() if re.search(words, error, re.IGNORECASE)), "unknown")


def _printed_json(stdout: str) -> str | None:
    try:
        return json.dumps(json.loads(stdout), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return None


VARIABLES = tuple(
    values_of(
        PromptEvaluator(name="", template=""),
        Submission(problem=Problem(id="", prompt=""), text=""),
        Extracted(code="", language=Language.PYTHON, method="", confidence=0),
        None,
    )
)
PLACEHOLDER = re.compile(r"\{\{([^{}\"':\n]{1,80})\}\}")
"""Quotes and colons are left alone, so that a template can show JSON."""


def names_in(template: str) -> list[str]:
    return [name.strip() for name in PLACEHOLDER.findall(template)]
