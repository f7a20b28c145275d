"""Runs code under one of the programs in `resources/harness`, and reads what that reports."""

import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import clip_middle, without_surrogates
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.evaluators.definitions import CodeEvaluator
from codeagent_eval.lab.sandbox.interface import Execution, Language, Program, Sandbox, SandboxLimits

OUTPUT_KEPT = 20_000
_SUFFIXES = {Language.PYTHON: "py", Language.JAVASCRIPT: "js"}
_FIRST_LINES = {Language.PYTHON: "from __future__ import annotations\n", Language.JAVASCRIPT: '"use strict";\n'}
_IMPORTS_OF_PARTS = re.compile(r"^from (?:__future__|\.\w+) import .*", re.MULTILINE)


class HarnessJob(Struct, frozen=True, kw_only=True, rename="camel"):
    """Tells the harness what to run. It is written into the sandbox as `job.json`."""

    entry_point: str = ""
    tests: list[dict[str, Any]] = []
    """Each has an `input` or `code`."""
    arities: list[int] = []
    """These are the lengths of all inputs that are lists. They tell a list of arguments from one argument."""
    as_program: bool = False
    script: str = ""
    values: dict[str, Any] = {}


@dataclass(frozen=True)
class Report:
    """Holds one execution of the harness and the events that it reported."""

    execution: Execution
    events: list[dict[str, Any]]

    def named(self, event: str) -> list[dict[str, Any]]:
        return [entry for entry in self.events if entry.get("event") == event]


@dataclass(frozen=True)
class Harness:
    """Runs one answer's code in a sandbox, once for each job."""

    evaluator: CodeEvaluator
    code: str
    sandbox: Sandbox
    cancel: CancelToken

    def run(self, job: HarnessJob, stdin: str = "") -> Report:
        # Only lines that start with the token count, so code cannot report on itself by writing to the descriptor.
        evaluator = self.evaluator
        token = secrets.token_hex(12)
        suffix = _SUFFIXES[evaluator.language]
        fields = dict(zip(job.__struct_encode_fields__, structs.astuple(job), strict=True))
        harness = _source(evaluator.language)
        is_python = evaluator.language is Language.PYTHON
        program = Program(
            language=evaluator.language,
            source="from _library import main; main()" if is_python else harness,
            library=harness if is_python else "",
            is_ours=True,
            stdin=stdin,
            files={f"solution.{suffix}": self.code, "job.json": json.dumps(fields | {"token": token}, default=str)},
            environment=evaluator.environment,
            limits=SandboxLimits(seconds=evaluator.timeout_ms / 1000, memory_mb=evaluator.memory_mb),
        )
        execution = self.sandbox.execute(program, self.cancel)
        lines = [line.removeprefix(token) for line in execution.report.split("\n") if line.startswith(token)]
        return Report(execution, [event for line in lines if (event := _event(line))])


def merged(executions: Sequence[Execution]) -> Execution:
    """Merges executions into one, with all the output, the first failure, and the highest time and memory."""
    representative = next((execution for execution in executions if not execution.succeeded), executions[0])
    return structs.replace(
        representative,
        stdout=clip_middle("".join(execution.stdout for execution in executions), OUTPUT_KEPT),
        stderr=clip_middle("".join(dict.fromkeys(execution.stderr for execution in executions)), OUTPUT_KEPT),
        report="",
        duration_ms=max(execution.duration_ms for execution in executions),
        peak_memory_bytes=max(execution.peak_memory_bytes or 0 for execution in executions) or None,
        files_created=sorted({path for execution in executions for path in execution.files_created}),
    )


def _event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line)
        return {name: without_surrogates(value) if isinstance(value, str) else value for name, value in event.items()}
    except (ValueError, RecursionError, AttributeError):  # A limit cut the line short.
        return None


@cache
def _source(language: Language) -> str:
    """Joins the harness's files into one source."""
    paths = resource("harness", language.value).glob(f"*.{_SUFFIXES[language]}")
    in_order = sorted(paths, key=lambda path: (path.stem == "harness", path.name))
    joined = "\n".join(path.read_text(encoding="utf-8") for path in in_order)
    return _FIRST_LINES[language] + _IMPORTS_OF_PARTS.sub("", joined)
