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
    entry_point: str = ""
    tests: list[dict[str, Any]] = []
    """Each has an `input` or `code`."""
    arities: list[int] = []
    """The lengths of all inputs that are lists, which tell a list of arguments from one argument."""
    as_program: bool = False
    script: str = ""
    values: dict[str, Any] = {}


@dataclass(frozen=True)
class Report:
    execution: Execution
    events: list[dict[str, Any]]

    def named(self, event: str) -> list[dict[str, Any]]:
        return [each for each in self.events if each.get("event") == event]


@dataclass(frozen=True)
class Harness:
    evaluator: CodeEvaluator
    code: str
    sandbox: Sandbox
    cancel: CancelToken

    def run(self, job: HarnessJob, stdin: str = "") -> Report:
        # Only lines that start with the token count, so code cannot report on itself by writing to the descriptor.
        evaluator, token = self.evaluator, secrets.token_hex(12)
        suffix = _SUFFIXES[evaluator.language]
        fields = dict(zip(job.__struct_encode_fields__, structs.astuple(job), strict=True))
        harness, is_python = _source(evaluator.language), evaluator.language is Language.PYTHON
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
        lines = [each.removeprefix(token) for each in execution.report.split("\n") if each.startswith(token)]
        return Report(execution, [event for each in lines if (event := _event(each))])


def merged(executions: Sequence[Execution]) -> Execution:
    """As one, for keeping: all the output, the first failure, and the time and memory of the most demanding."""
    telling = next((each for each in executions if not each.succeeded), executions[0])
    return structs.replace(
        telling,
        stdout=clip_middle("".join(each.stdout for each in executions), OUTPUT_KEPT),
        stderr=clip_middle("".join(dict.fromkeys(each.stderr for each in executions)), OUTPUT_KEPT),
        report="",
        duration_ms=max(each.duration_ms for each in executions),
        peak_memory_bytes=max(each.peak_memory_bytes or 0 for each in executions) or None,
        files_created=sorted({path for each in executions for path in each.files_created}),
    )


def _event(line: str) -> dict[str, Any] | None:
    try:
        event = json.loads(line)
        return {name: without_surrogates(each) if isinstance(each, str) else each for name, each in event.items()}
    except (ValueError, RecursionError, AttributeError):  # cut off by a limit
        return None


@cache
def _source(language: Language) -> str:
    """Joins the harness's files into one source."""
    paths = resource("harness", language.value).glob(f"*.{_SUFFIXES[language]}")
    in_order = sorted(paths, key=lambda each: (each.stem == "harness", each.name))
    joined = "\n".join(each.read_text(encoding="utf-8") for each in in_order)
    return _FIRST_LINES[language] + _IMPORTS_OF_PARTS.sub("", joined)
