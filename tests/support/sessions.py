"""Builds `Session`s directly, for the layers above the readers."""

from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind, Tokens
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.sources.tools import make_call

NO_SPEND = Spend(None, None)


def call(name, status="ok", output="", **arguments):
    made = make_call("id", name, arguments, None)
    made.status, made.output = CallStatus(status), output
    return made


def user(text="Please fix it", at=None):
    return Step(id="", kind=StepKind.PROMPT, text=text, timestamp=at)


def agent(text="", *calls, at=None):
    return Step(id="", kind=StepKind.REPLY, text=text, calls=list(calls), timestamp=at)


def session(*steps, **fields):
    for number, step in enumerate(steps):
        step.id = f"step-{number}"
    return Session(agent="test", native_id="s", path="", steps=list(steps), **fields)


def spent(input, output):
    return Spend(Tokens(input, output), None)
