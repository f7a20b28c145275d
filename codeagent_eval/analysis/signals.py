"""The few figures of a request from which its likelihood of success is worked out.

None of them names a task, a model or a harness.
"""

import math
import re

from msgspec import Struct

from codeagent_eval.analysis import phrases
from codeagent_eval.analysis.changes import Action, Change, Role
from codeagent_eval.analysis.requests import Request
from codeagent_eval.core.session import StepKind

CHARACTERS_PER_TOKEN = 4
_NAME = re.compile(r"\b[A-Za-z_]*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])\w*|\b[\w-]+\.[a-z]{1,4}\b")
_READ = 20_000


class Signals(Struct, kw_only=True, gc=False):
    effort: float
    """Output tokens, reasoning included. This and the next three are logarithms."""
    size: float
    """Lines of code added and removed, tests apart."""
    spread: float
    """Files of code changed."""
    doubt: float
    """Times that the agent voiced doubt."""
    on_target: float
    """1 if the change touches a file or a name from the request, -1 if it touches none, 0 if there are none."""
    tests: float
    """1 if tests passed after the last change, -1 if a check fails at the end."""
    recovered: float
    """1 if a check turned from red to green."""
    unfinished: float
    """1 if the request was cut off or given up."""


def effort_of(request: Request, recorded: int) -> int:
    """Where a log records no tokens, they are estimated from what the agent wrote."""
    if recorded:
        return recorded
    written = sum(len(step.text) + len(step.thinking) for step in request.steps if step.kind is StepKind.REPLY)
    written += sum(
        len(value) for act in request.acts for value in act.call.arguments.values() if isinstance(value, str)
    )
    return written // CHARACTERS_PER_TOKEN


def code_changes(request: Request) -> list[Change]:
    """Without those that were reverted."""
    reverted = {each.file: each.order for each in request.changes if each.action is Action.REVERT}
    return [each for each in request.changes if each.file.role is Role.CODE and each.order > reverted.get(each.file, 0)]


def doubts_of(request: Request) -> list[tuple[int, int]]:
    """The steps that voice doubt, each with the number of times."""
    said = [(n, f"{step.thinking}\n{step.text}") for n, step in request.numbered() if step.kind is StepKind.REPLY]
    everything = "".join([text for _, text in said]).lower()
    words = [word for word in phrases.DOUBTS if word in everything]
    counts = [(n, sum(map(phrases.prose(text).lower().count, words))) for n, text in said] if words else []
    return [each for each in counts if each[1]]


def on_target(request: Request, changes: list[Change]) -> int:
    names = set(_NAME.findall(request.prompt[:_READ])) if changes else set()
    if not names:
        return 0
    touched = "\n".join(f"{each.file.path}\n{each.old[:_READ]}\n{each.new[:_READ]}" for each in changes[:50])
    return 1 if any(name in touched for name in names) else -1


def logarithm(count: float) -> float:
    return math.log1p(count)
