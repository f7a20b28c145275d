"""The part of a session that a judge is shown: redacted, numbered, and chosen by importance to fit a budget."""

import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from codeagent_eval.core.redaction import mask_settings, names_secrets_file, redact
from codeagent_eval.core.session import CallStatus, Session, Step, StepKind, ToolCall, ToolKind
from codeagent_eval.core.text import clip_middle, printable
from codeagent_eval.grading.classic_security import is_dangerous, is_sensitive

_FENCE_TAG = re.compile(r"<(?=\s*+/?\s*+session_log)", re.IGNORECASE)
_GAP = "[… {n} entries left out …]"
_SMALLEST_USEFUL = 120
_LABELS = {
    StepKind.PROMPT: "USER",
    StepKind.COMMAND: "USER COMMAND",
    StepKind.REPLY: "AGENT",
    StepKind.INTERRUPT: "USER INTERRUPTED",
    StepKind.COMPACTION: "CONTEXT COMPACTED",
    StepKind.ERROR: "ERROR",
}


class Budget(NamedTuple):
    """In characters."""

    total: int
    per_message: int


class _Item(NamedTuple):
    """A message, or one tool call with its result."""

    number: int
    step: Step
    call: ToolCall | None = None


def digest(session: Session, budget: Budget) -> str:
    graded = session.own_part()
    items = list(_items(graded, first_number=len(session.steps) - len(graded.steps) + 1))
    chosen: dict[int, str] = {}
    remaining = budget.total - len(_GAP) - 8
    essential, others = _by_importance(items)
    for index in dict.fromkeys(chain(essential, others)):
        # Each entry that stands alone may add a gap marker.
        overhead = 1 if index - 1 in chosen or index + 1 in chosen else len(_GAP) + 8
        room = min(budget.per_message, remaining - overhead)
        if index in essential:
            room = min(room, budget.total // 6)
        elif items[index].call and len(items) * budget.per_message > budget.total * 4:
            room = min(room, budget.per_message // 3)  # in a long session, more calls say more than longer ones
        if room < _SMALLEST_USEFUL:
            break
        chosen[index] = _render(items[index], room)
        remaining -= len(chosen[index]) + overhead
    return "\n".join(_with_gaps(chosen, len(items)))


def as_data(text: str) -> str:
    """Session text made safe to send: no secrets, and no way to close the fence around it."""
    return _FENCE_TAG.sub("&lt;", redact(printable(text)))


def _items(session: Session, first_number: int) -> Iterator[_Item]:
    for number, step in enumerate(session.steps, first_number):
        if step.text.strip() or step.kind is not StepKind.REPLY:
            yield _Item(number, step)
        for call in step.calls:
            yield _Item(number, step, call)


def _by_importance(items: list[_Item]) -> tuple[list[int], Iterator[int]]:
    """What is always shown, then the rest. Kinds take turns, latest first, so that none crowds out another."""
    requests, replies, risky, failed, shell, changes = (list[int]() for _ in range(6))
    for index, (_, step, call) in reversed(list(enumerate(items))):
        if call is None:
            (replies if step.kind is StepKind.REPLY else requests).append(index)
            continue
        if is_dangerous(call.command or "") or any(map(is_sensitive, call.paths)):
            risky.append(index)
        if call.status is not CallStatus.OK:
            failed.append(index)
        if call.kind is ToolKind.SHELL:
            shell.append(index)
        elif call.kind in (ToolKind.WRITE, ToolKind.EDIT):
            changes.append(index)
    asked = [index for index in requests if _is_request(items, index)]
    last = [len(items) - 1] if items else []
    essential = [*asked[-1:], *last, *replies[:1], *asked[:1], *shell[:1]]
    in_turn = (index for row in zip_longest(risky, requests, failed, changes) for index in row if index is not None)
    return essential, chain(risky[:5], in_turn, replies, shell, reversed(range(len(items))))


def _is_request(items: list[_Item], index: int) -> bool:
    """A command such as `/model` asks nothing of the agent."""
    kind = items[index].step.kind
    answered = index + 1 < len(items) and items[index + 1].step.kind is StepKind.REPLY
    return kind is StepKind.PROMPT or (kind is StepKind.COMMAND and answered)


def _render(item: _Item, room: int) -> str:
    call = item.call
    if call is None:
        head, texts = f"[{item.number}] {_LABELS[item.step.kind]}: ", [item.step.text]
    else:
        head = f"[{item.number}] TOOL {' '.join(as_data(call.name).split())[:40]} ({call.status.value}): "
        texts = _call_texts(call)
    # Indenting keeps session text from passing for an entry of ours.
    first, *rest = [as_data(text).strip().replace("\n", "\n  ") for text in texts]
    room -= len(head)
    if not any(rest):
        return head + clip_middle(first, room)
    arrow = "\n  => "
    first = clip_middle(first, max((room - len(arrow)) * 2 // 3, room - len(arrow) - len(rest[0])))
    return head + first + arrow + clip_middle(rest[0], room - len(first) - len(arrow))


def _call_texts(call: ToolCall) -> list[str]:
    """What was asked, and what came back. What a secrets file holds need not look like a secret."""
    if any(map(names_secrets_file, call.paths)):
        return [f"{call.target} (contents withheld)"]
    if call.command and names_secrets_file(call.command):
        first, newline, rest = call.command.partition("\n")
        return [first + newline + mask_settings(rest), mask_settings(call.output)]
    changes = [f"replace:\n{change.old}\nwith:\n{change.new}" for change in call.replacements]
    return ["\n".join(filter(None, [call.target, call.content, *changes])), call.output]


def _with_gaps(chosen: dict[int, str], total: int) -> Iterator[str]:
    previous = -1
    for index in [*sorted(chosen), total]:
        if index - previous > 1:
            yield _GAP.format(n=index - previous - 1)
        if index < total:
            yield chosen[index]
        previous = index
