"""A code trial as the steps of a session: the request, the reply, and what the Lab then did with it."""

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.phrases import english
from codeagent_eval.lab.evaluators.scores import CodeResult, Score
from codeagent_eval.lab.sandbox.interface import Language

_FILES = {Language.PYTHON: "solution.py", Language.JAVASCRIPT: "solution.js", Language.SHELL: "solution.sh"}
_OUTPUT_KEPT = 20_000


def calls_of(score: Score, code: CodeResult, position: int, started_at: int) -> list[ToolCall]:
    """Named for the Lab, since the model asked for neither."""
    file, execution = _FILES[code.extracted.language], code.execution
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
    tests = [f"{each.status.value}: {english(each.title)} {english(each.note)}".strip() for each in code.tests]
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
