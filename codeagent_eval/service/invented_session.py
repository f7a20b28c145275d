"""Makes up the session that Test connection evaluates, so that none of the user's text is sent."""

from codeagent_eval.core.config.settings import Depth
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, ToolCall
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.grading.judge_input import JudgeInput, build_judge_input
from codeagent_eval.grading.rubric import DEFAULT_RUBRIC
from codeagent_eval.sources.tools import make_call

_UNITS: dict[str, dict[str, float]] = {
    "length": {"metre": 1, "inch": 0.0254, "foot": 0.3048, "yard": 0.9144, "mile": 1609.344},
    "mass": {"gram": 1, "grain": 0.06479891, "ounce": 28.349523125, "pound": 453.59237, "tonne": 1_000_000},
    "time": {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800},
    "volume": {"litre": 1, "cup": 0.2365882365, "pint": 0.473176473, "quart": 0.946352946, "gallon": 3.785411784},
}


def invented_input() -> JudgeInput:
    """Returns the session ready for a judge. At thorough depth it is shown whole, which takes over 4,096 tokens."""
    session = _session()
    return build_judge_input(session, PriceBook().spend([]), DEFAULT_RUBRIC, Depth.THOROUGH)


def _session() -> Session:
    writes = [
        _finished("Write", {"file_path": f"units/{quantity}.py", "content": _module(units)}, f"Wrote {quantity}.py")
        for quantity, units in _UNITS.items()
    ]
    check = _finished("Bash", {"command": "pytest -q"}, "80 passed in 0.12s")
    steps = [
        Step(id="ask", kind=StepKind.PROMPT, text="Add conversions between units of length, mass, time and volume."),
        Step(id="write", kind=StepKind.REPLY, calls=writes),
        Step(id="check", kind=StepKind.REPLY, calls=[check]),
        Step(id="report", kind=StepKind.REPLY, text="I added a module for each quantity, and the tests pass."),
    ]
    return Session(agent="claude-code", native_id="connection-test", path="", steps=steps, is_over=True)


def _module(units: dict[str, float]) -> str:
    return "\n\n".join(
        f'def {source}_to_{target}(value: float) -> float:\n    """Converts a value from the {source} to the '
        f'{target}, rounded to six places."""\n    return round(value * {units[source]} / {units[target]}, 6)\n'
        for source in units
        for target in units
        if source != target
    )


def _finished(tool: str, arguments: dict[str, str], output: str) -> ToolCall:
    call = make_call(output, tool, arguments, None)
    call.status = CallStatus.OK
    call.output = output
    return call
