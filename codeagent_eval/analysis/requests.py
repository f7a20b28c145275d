"""Splits a session into requests: a prompt, and what the agent did about it."""

from msgspec import Struct

from codeagent_eval.analysis.acts import Act
from codeagent_eval.core.session import Session, Step, StepKind


class Request(Struct, gc=False):
    first: int
    """The number of its first step."""
    steps: list[Step]
    acts: list[Act]
    prompt: str = ""
    is_answered: bool = False

    @property
    def last(self) -> int:
        return self.first + len(self.steps) - 1

    def numbered(self) -> "enumerate[Step]":
        return enumerate(self.steps, self.first)


def requests_of(session: Session) -> list[Request]:
    """Of a fork, only its own. Prompts with no reply between them are one request."""
    own = session.own_part().steps
    requests: list[Request] = []
    for number, step in enumerate(own, len(session.steps) - len(own) + 1):
        asks = step.kind is StepKind.PROMPT or step.kind is StepKind.COMMAND
        if not requests or (asks and requests[-1].is_answered):
            requests.append(Request(number, [], []))
        request = requests[-1]
        request.steps.append(step)
        if step.kind is StepKind.REPLY:
            request.is_answered = True
            for call in step.calls:
                request.acts.append(Act(number, call))
        elif step.kind is StepKind.PROMPT:
            request.prompt = f"{request.prompt}\n{step.text}" if request.prompt else step.text
    # A slash command that the agent never answered, such as `/exit`, asks nothing of it.
    if len(requests) > 1 and not requests[-1].is_answered and not requests[-1].prompt:
        trailing = requests.pop()
        requests[-1].steps += trailing.steps
    return requests
