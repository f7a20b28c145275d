"""What a kind of suite gives the engine, and is given by it. To add one, implement `Kind` and list it in `kinds`."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.core.session import Step
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.calling import Caller
from codeagent_eval.lab.runs import Contestant, Outcome, Reply, Run, Task, WholeTrial, native_id_of
from codeagent_eval.lab.sandbox.interface import Language, Sandbox
from codeagent_eval.llm.messages import Prompt
from codeagent_eval.llm.questions import Answer, Question


class Attempt:
    """One go at a trial. Its `detail` and `steps` are kept even if it ends in an error."""

    def __init__(
        self,
        run: Run,
        before: WholeTrial,
        task: Raw,
        caller: Caller,
        sandbox: Callable[[], AbstractContextManager[Sandbox]],
        keep: Callable[[Sequence[Reply]], object],
        cancel: CancelToken,
    ) -> None:
        self.run, self.trial, self.task, self.sandbox, self.cancel = run, before.trial, task, sandbox, cancel
        self.contestant = run.contestants[before.trial.contestant]
        self.detail = before.detail
        self.steps: list[Step] = []
        """The trial as a session. A reply's `request` is that of `request_id`."""
        self.replies: list[Reply] = []
        self._paid_for, self._caller, self._keep = before.replies, caller, keep
        self._purse = caller.purse(cancel)

    def ask(self, prompt: Prompt) -> Reply:
        """Of the contestant, unless an earlier attempt has the reply. Raises `ModelError`."""
        assert self.contestant.model, "only a model can be asked"
        position, digest = len(self.replies), digest_of(prompt)
        if position < len(self._paid_for) and self._paid_for[position].prompt_digest == digest:
            self.replies.append(self._paid_for[position])
        else:
            self.replies.append(self._caller.ask(self.contestant.model, prompt, digest, self._purse, self.cancel))
            self._paid_for = []
            self._keep(self.replies)
        return self.replies[-1]

    def judge(self, model: str, question: Question[Any]) -> Answer[Any]:
        return self._caller.judge(self.run.judges[model], question, self.trial, self._purse, self.cancel)

    def request_id(self, reply: Reply) -> str:
        return f"{native_id_of(self.run, self.trial)}-{self.replies.index(reply)}"


class Forecast(NamedTuple):
    """A call that a trial will make."""

    prompt: Prompt
    judge: str | None = None
    """`None` for a call to the contestant."""


class Kind(Protocol):
    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        """Those that the sandbox must run. With none, no sandbox is needed."""
        ...

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]: ...

    def play(self, attempt: Attempt) -> Outcome:
        """Raises `AppError` if a provider or the sandbox fails."""
        ...

    def report(self, whole: WholeTrial) -> dict[str, Any]:
        """What the trial's JSON holds beyond what every kind's does."""
        ...


class Draft(Struct, frozen=True, kw_only=True):
    """What a kind makes of an order: all of a run but the terms that every kind shares."""

    kind: str
    name: str
    source: str
    setup: Raw
    contestants: list[Contestant]
    tasks: list[Task]
    trials: list[WholeTrial]
    judges: list[str] = []
    """The models that its evaluators name. An empty name is the judge in the settings."""
    warnings: list[str] = []


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]
