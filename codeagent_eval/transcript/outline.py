"""Turns a session into rows. They cross between processes in compressed pages, and only those on screen are decoded."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct, structs

from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, ToolCall
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.jobs.paged import PageCache, Paged

PREVIEW_LINES = 30
_PAGES_KEPT = 8
_LONGEST_TEXT = 1_000_000
_USUAL_LINE = 100


class RowOrigin(StrEnum):
    MAIN = "main"
    SUBAGENT = "subagent"
    REWOUND = "rewound"


class Item(Struct, gc=False):
    """Holds one row: a message, a thought, a tool call, or something that happened between."""

    step: int
    kind: StepKind
    time: int | None = None
    text: str = ""
    is_thought: bool = False
    call: ToolCall | None = None
    origin: RowOrigin = RowOrigin.MAIN

    @property
    def is_message(self) -> bool:
        """Tells whether the row is a prompt or a reply. Any other row is folded to one line at first."""
        return self.kind in (StepKind.PROMPT, StepKind.REPLY) and not self.is_thought and self.call is None

    @property
    def has_failed(self) -> bool:
        return self.call.status is CallStatus.FAILED if self.call else self.kind is StepKind.ERROR

    @property
    def is_prompt(self) -> bool:
        return self.is_message and self.kind is StepKind.PROMPT

    def as_request(self) -> "Item":
        """Returns the row as it is shown at the head of a request, where a slash command counts as the prompt."""
        is_command = self.kind is StepKind.COMMAND and self.call is None
        return structs.replace(self, kind=StepKind.PROMPT) if is_command else self


class Transcript:
    """Holds a session's rows for the transcript page.

    A child process builds it, and the window asks for rows by number.
    """

    def __init__(self, session: Session, cache: PageCache[Item] | None = None) -> None:
        items = list(map(_clipped, items_of(session)))
        self.session_id = session.id
        self.project = session.project
        self.step_ids = [step.id for step in session.steps]
        self.lines = array("B", map(_likely_lines, items))
        """It holds roughly how many lines each row takes before it is unfolded."""
        self.prompt_rows = array("I", (row for row, item in enumerate(items) if item.is_prompt))
        self._steps = array("I", (item.step for item in items))
        self._items = Paged(Item, items, _PAGES_KEPT, cache)

    def __len__(self) -> int:
        return len(self._steps)

    def __iter__(self) -> Iterator[Item]:
        """Yields every row. Unlike `item`, it is safe on any thread."""
        return iter(self._items)

    def step_of(self, row: int) -> int:
        return self._steps[row]

    def item(self, row: int) -> Item:
        return self._items[row]

    def rows_of(self, step: int) -> range:
        return range(bisect_right(self._steps, step - 1), bisect_right(self._steps, step))


def items_of(session: Session) -> Iterator[Item]:
    """Yields the session's rows, with none of their text left out."""
    unseen = _unseen_calls(session)
    for number, step in enumerate(session.steps, 1):
        yield from _own_items(number, step)
        for origin, call in unseen.get(number, ()):
            yield Item(number, StepKind.REPLY, call.started_at, call=call, origin=origin)


def _own_items(number: int, step: Step) -> Iterator[Item]:
    """Yields a step's rows. Every step has at least one, so that a citation always has somewhere to lead."""
    has_thought = bool(step.thinking.strip())
    if has_thought:
        yield Item(number, step.kind, step.timestamp, step.thinking, is_thought=True)
    if step.text.strip() or not (step.calls or has_thought):
        yield Item(number, step.kind, step.timestamp, step.text)
    for call in step.calls:
        yield Item(number, step.kind, call.started_at or step.timestamp, call=call)


def _unseen_calls(session: Session) -> dict[int, list[tuple[RowOrigin, ToolCall]]]:
    """Returns sub-agents' and rewound calls, at the steps by which findings cite them."""
    from codeagent_eval.analysis.context import CallsByStep  # the window only reads a transcript

    origins = {id(call): RowOrigin.SUBAGENT for subagent in session.subagents for call in subagent.calls}
    origins |= {id(call): RowOrigin.REWOUND for call in session.hidden_calls}
    if not origins or not session.steps:
        return {}
    found = defaultdict(list)
    for step_call in CallsByStep(session).all_step_calls:
        if origin := origins.get(id(step_call.call)):
            found[step_call.step].append((origin, step_call.call))
    return found


def _clipped(item: Item) -> Item:
    call = item.call
    if call and len(call.output) > _LONGEST_TEXT:
        return structs.replace(item, call=structs.replace(call, output=clip_middle(call.output, _LONGEST_TEXT)))
    is_long = len(item.text) > _LONGEST_TEXT
    return structs.replace(item, text=clip_middle(item.text, _LONGEST_TEXT)) if is_long else item


def _likely_lines(item: Item) -> int:
    return min(PREVIEW_LINES, 1 + item.text.count("\n") + len(item.text) // _USUAL_LINE) if item.is_message else 1
