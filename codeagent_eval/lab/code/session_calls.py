"""Describes what the Lab did with an answer as tool calls, for the trial's session."""

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.evaluators.scores import CodeResult, Score
from codeagent_eval.lab.sandbox.interface import Language

_FILES = {Language.PYTHON: "solution.py", Language.JAVASCRIPT: "solution.js", Language.SHELL: "solution.sh"}
_OUTPUT_KEPT = 20_000


def calls_of(score: Score, code: CodeResult, position: int, started_at: int) -> list[ToolCall]:
    """Returns the calls that saved and ran the code. Their names start with "lab", since the model made neither."""
    file = _FILES[code.extracted.language]
    execution = code.execution
    saving = ToolCall(
        id=f"save-{position}",
        name="lab_save",
        kind=ToolKind.WRITE,
        paths=(file,),
        content=code.extracted.code,
        status=CallStatus.OK,
        started_at=started_at,
        duration_ms=0,
    )
    tests = [f"{test.status.value}: {english(test.title)} {english(test.note)}".strip() for test in code.tests]
    output = "\n".join(filter(None, [execution.stdout, execution.stderr, *tests, english(score.why)]))
    running = ToolCall(
        id=f"run-{position}",
        name="lab_run",
        kind=ToolKind.SHELL,
        command=f"run_tests {file}" if code.tests else f"run {file}",
        status=CallStatus.FAILED if score.passed is False else CallStatus.OK,
        output=clip_middle(output, _OUTPUT_KEPT),
        started_at=started_at,
        duration_ms=execution.duration_ms,
        ends_turn=True,
    )
    return [saving, running]
