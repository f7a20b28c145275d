"""Splits a session into requests: a prompt, and what the agent did about it."""

from itertools import dropwhile

from msgspec import Struct

from codeagent_eval.analysis.changes import Change, ChangeAction, Role
from codeagent_eval.analysis.changes.unlisted import UnlistedChange
from codeagent_eval.analysis.checks import Check
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, Tokens

_ASKING = (StepKind.PROMPT, StepKind.COMMAND)
# These are wanted for every step and call, and Python 3.11 is slow to get a member from its enum.
_REPLY = StepKind.REPLY
_OK = CallStatus.OK


class UserRequest(Struct, gc=False):
    """Holds one prompt and everything that the agent did until the next. Most detectors judge one at a time."""

    first: int
    """This is the number of its first step."""
    steps: list[Step]
    step_calls: list[StepCall]
    replies: list[tuple[int, Step]] = []
    """These are the agent's steps, each after its number."""
    other_steps: list[tuple[int, Step]] = []
    """These are the rest, likewise. They are few, so look here for a prompt, an interrupt or a compaction."""
    unsuccessful_calls: list[StepCall] = []
    """These are the `step_calls` whose status is not `OK`. They are few, so look here for a failure or a refusal."""
    prompt: str = ""
    last_reply: int = 0
    """This is the step number of the agent's last reply, or 0."""
    spent: list[tuple[int, Tokens, int | None]] = []
    """It holds the step, tokens and time of each of the main agent's model calls, where the log links them."""
    output_tokens: int = 0
    changes: list[Change] = []
    """`DetectorContext` fills in this, `unlisted_edits`, `last_operation` and `checks`."""
    unlisted_edits: list[UnlistedChange] = []
    """These changed the work through a script, a sub-agent or an unknown tool, so their files are not known."""
    last_operation: int = 0
    """This is the last step that deployed, migrated, installed or deleted something, or 0."""
    checks: list[Check] = []
    doubts: list[tuple[int, int]] | None = None
    """`signals.doubts_of` caches its result here."""

    @property
    def is_answered(self) -> bool:
        return self.last_reply > 0

    @property
    def has_changes(self) -> bool:
        return bool(self.changes or self.unlisted_edits)

    @property
    def has_only_prose_changes(self) -> bool:
        return bool(self.changes) and not self.unlisted_edits and all(change.file.is_prose for change in self.changes)

    @property
    def last_change_to_check(self) -> int:
        """Returns the order of the last change that a check must follow, or 0 if there is none, as with prose."""
        listed = next((change.order for change in reversed(self.changes) if change.needs_check), 0)
        return max(listed, self.unlisted_edits[-1].order) if self.unlisted_edits else listed

    @property
    def final_message(self) -> str:
        """Returns what the agent said as it ended its turn, or "" if it did not end it."""
        if not self.last_reply:
            return ""
        step = self.steps[self.last_reply - self.first]
        if not step.calls:
            return step.text
        closing = [call for call in step.calls if call.ends_turn]
        texts = [
            value for call in closing if not call.command for value in call.arguments.values() if isinstance(value, str)
        ]
        return "\n".join([step.text, *texts]) if closing else ""

    @property
    def ends_interrupted(self) -> bool:
        """Tells whether the user stopped the agent, and nothing followed."""
        for step in reversed(self.steps):
            if step.kind is StepKind.INTERRUPT or step.kind is StepKind.PROMPT:
                return step.kind is StepKind.INTERRUPT
            if step.kind is StepKind.REPLY:
                return any(call.status is CallStatus.REFUSED and not call.ends_turn for call in step.calls[-1:])
        return False

    @property
    def ends_refused(self) -> bool:
        """Tells whether the user refused a call of the last reply. Some agents log an interrupt after that."""
        turns = (StepKind.PROMPT, StepKind.REPLY, StepKind.ERROR)
        last = next((step for step in reversed(self.steps) if step.kind in turns), None)
        return last is not None and any(call.status is CallStatus.REFUSED and not call.ends_turn for call in last.calls)

    @property
    def code_changes(self) -> list[Change]:
        """Returns the changes to code, without tests and without what was reverted."""
        reverted = {change.file: change.order for change in self.changes if change.action is ChangeAction.REVERT}
        return [
            change
            for change in self.changes
            if change.file.role is Role.CODE and change.order > reverted.get(change.file, 0)
        ]

    @property
    def last(self) -> int:
        return self.first + len(self.steps) - 1

    def replies_after(self, step: int) -> str:
        """Returns everything that the agent said to the user after a step."""
        replies = [reply.text for number, reply in self.replies if number > step]
        return "\n".join([*replies, self.final_message])

    def numbered(self) -> "enumerate[Step]":
        return enumerate(self.steps, self.first)


def requests_of(session: Session) -> list[UserRequest]:
    """Returns the requests, without those that a fork inherited. Prompts with no reply between them are one request."""
    own = session.own_part().steps
    requests: list[UserRequest] = []
    tokens = {record.request: record.tokens for record in session.usage}
    for number, step in enumerate(own, len(session.steps) - len(own) + 1):
        is_reply = step.kind is _REPLY
        if not requests or (not is_reply and step.kind in _ASKING and requests[-1].last_reply):
            requests.append(UserRequest(number, [], []))
        request = requests[-1]
        request.steps.append(step)
        if is_reply:
            request.replies.append((number, step))
            request.last_reply = number
            if spent := tokens.pop(step.request or "", None):
                request.spent.append((number, spent, step.timestamp))
                request.output_tokens += spent.output
            for call in step.calls:
                request.step_calls.append(StepCall(number, call))
                if call.status is not _OK:
                    request.unsuccessful_calls.append(request.step_calls[-1])
        else:
            request.other_steps.append((number, step))
    for request in requests:
        prompts = (step.text for _, step in request.other_steps if step.kind is StepKind.PROMPT)
        request.prompt = "\n".join(dropwhile(lambda text: not text, prompts))
    # A slash command that the agent never answered, such as `/exit`, asks nothing of it.
    if len(requests) > 1 and not requests[-1].is_answered and not requests[-1].prompt:
        trailing = requests.pop()
        requests[-1].steps += trailing.steps
        requests[-1].other_steps += trailing.other_steps
    if len(requests) == 1:  # some logs give only a total
        requests[0].output_tokens = sum(record.tokens.output for record in session.usage)
    return requests
