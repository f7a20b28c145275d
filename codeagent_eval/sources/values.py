"""Turns loosely typed values from agents' files into ours."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from codeagent_eval.core.model.session import Step, StepKind
from codeagent_eval.core.redaction import prompt_excerpt

TITLE_LENGTH = 120
_USUAL_OPTIONS = {"", "standard", "default", "auto", "global", "not_available"}
# Claude Code and Codex put these words before a plan that the user has approved.
_PLAN_HEADING = re.compile(r"(?:Implement the following plan|PLEASE IMPLEMENT THIS PLAN):\s*+(?:#+ )?(.+)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LARGEST = 2**48  # past the year 9999 in milliseconds, and small enough for SQLite to add up


def integer(value: object) -> int | None:
    """Returns a count or a time, or `None` for anything that is negative, absurdly large or not a number."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return int(value) if 0 <= value < _LARGEST else None
    return None


def count(value: object) -> int:
    if type(value) is int and 0 <= value < _LARGEST:  # nearly always, and this runs for every count of every request
        return value
    return 0 if value is None else integer(value) or 0


def moment(value: object) -> int | None:
    """Returns Unix milliseconds, given those or an ISO time. A time with no zone is taken as UTC."""
    if type(value) is not str or value.isdigit():
        return integer(value)
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        return None
    if parsed.tzinfo is None:
        parsed = parsed.replace(tzinfo=UTC)
    return round((parsed - _EPOCH).total_seconds() * 1000)


def text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def title(value: str) -> str:
    return prompt_excerpt(value, TITLE_LENGTH)


def title_from_request(steps: Sequence[Step]) -> str:
    """Returns the user's first request as a title: a prompt, or a command with arguments that set the agent to work."""
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        answered = following is not None and following.kind is StepKind.REPLY
        asks = step.kind is StepKind.PROMPT or (step.kind is StepKind.COMMAND and answered and " " in step.text)
        if asks and step.text.strip():
            plan = _PLAN_HEADING.match(step.text)
            return title(plan[1] if plan else step.text)
    return next((title(step.text) for step in steps if step.kind is StepKind.COMMAND), "")


def pricing_option(value: object) -> str | None:
    """Returns a request's service tier or region, or `None` for the many ways of logging the usual one."""
    return value.lower() if isinstance(value, str) and value.lower() not in _USUAL_OPTIONS else None
