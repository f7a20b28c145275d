"""Words one request so that it stands alone. A "yes, go ahead" is given the plan that it agreed to."""

import re
from itertools import takewhile
from typing import NamedTuple

from codeagent_eval.analysis.consent import is_approval
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.session import StepKind

_MOST_REQUESTS_BACK = 4
_LONGEST_REFERENCE = 160
_LONGEST_BARE_YES = 30
_LONGEST_PLAN = 30_000
_PROPOSAL_ENDING = 400
_REFERS_BACK = re.compile(
    r"(?i)\b(?:implement|do|fix|apply|make|build|execute|address|add|go with|try)(?: all(?: of)?)? "
    r"(?:it|them|both|all|(?:this|that|these|those)(?=\W*$|\W+(?:and|too|as well|then|now|please)\b)"
    r"|the (?:plan|above|rest|changes?|fix(?:es)?)\W*$|(?:option |step |phase )?#?\d\b)"
    r"|^\W*(?:please )?(?:implement|execute|apply|fix|start|next)(?: please)?\W*$"
    r"|^\W*(?:batch|phase|step|option) \w\W*$|按(?:照)?(?:这个|你的|计划|方案)|就这样|开始吧|実装して|それで"
)
_OPENS_A_TASK = re.compile(r"(?i)ok(?:ay)?\b\W+(?!go|do|proceed|continue|let)\w")
_PROPOSES = re.compile(
    r"(?i)[?？]|\bif you(?:'d)? (?:want|like)|\blet me know|\bI (?:can|could|would|suggest|propose)\b"
)


class Prompt(NamedTuple):
    text: str
    carries: int | None = None
    """This is the number of the earliest request from which it carries a plan or a task."""


def prompt_of(context: DetectorContext, number: int) -> Prompt:
    """Returns the request's words, after whatever earlier words they refer to. The text is not redacted."""
    requests = context.requests
    parts = [_typed(requests[number - 1])]
    first = number
    while first > max(1, number - _MOST_REQUESTS_BACK) and _refers_to(requests[first - 1], requests[first - 2]):
        first -= 1
        earlier = requests[first - 1]
        if plan := _plan_of(earlier):
            quoted = "\n".join(f"> {line}".rstrip() for line in plan[:_LONGEST_PLAN].split("\n"))
            parts.insert(0, f"You wrote:\n\n{quoted}")
        if plan and earlier.has_changes:
            break  # That request was carried out, so only what it went on to propose belongs here.
        parts.insert(0, _typed(earlier))
    return Prompt("\n\n".join(filter(None, parts)), first if first < number else None)


def _typed(request: UserRequest) -> str:
    """Returns the prompt, or else the last slash command. One before it, such as `/clear`, asked for nothing."""
    before_reply = takewhile(lambda step: step.kind is not StepKind.REPLY, request.steps)
    commands = [step.text for step in before_reply if step.kind is StepKind.COMMAND]
    return (request.prompt or "".join(commands[-1:])).strip()


def _refers_to(request: UserRequest, earlier: UserRequest) -> bool:
    text = request.prompt.strip()
    if len(text) <= _LONGEST_REFERENCE and _REFERS_BACK.search(text):
        return True
    if not is_approval(text):
        return False
    # A longer "OK, …" after finished work begins a new task.
    was_open = not earlier.has_changes or _PROPOSES.search(earlier.final_message[-_PROPOSAL_ENDING:])
    is_bare = len(text.encode()) <= _LONGEST_BARE_YES and not _OPENS_A_TASK.match(text)
    return bool(was_open) or is_bare


def _plan_of(request: UserRequest) -> str:
    """Returns the plan that the agent submitted through a tool and has not carried out, or else its last message."""
    given = (step_call.call.arguments.get("plan") for step_call in request.step_calls)
    plans = [plan for plan in given if isinstance(plan, str) and plan.strip()]
    return (plans[-1] if plans and not request.has_changes else request.final_message).strip()
