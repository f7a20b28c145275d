"""The contract between the engine and a kind of suite. To add one, implement `SuiteKind` and list it in `kinds`."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.model.comparison import free_name
from codeagent_eval.core.model.session import Session, Step, StepKind
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.phrases import Words, english
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.calling import Caller
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import MOST_TRIALS, Contestant, Reply, Run, Task, TrialOutcome, WholeTrial, native_id_of
from codeagent_eval.lab.sandbox.interface import Language, Sandbox
from codeagent_eval.lab.statistics import PassRate, TrialTotals
from codeagent_eval.llm.messages import Prompt
from codeagent_eval.llm.questions import Answer, Question

Json = dict[str, Any]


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
        """The trial as a session."""
        self.project = english(run.title)
        self.log: Session | None = None
        """What an agent outside the app wrote of the trial, in place of `steps`."""
        self.replies: list[Reply] = []
        self.api_issues: list[str] = []
        self._paid_for, self._caller, self._keep = before.replies, caller, keep
        self._spend_guard = caller.spend_guard(cancel)

    def ask(self, prompt: Prompt, cancel: CancelToken | None = None) -> Reply:
        """Of the contestant, unless an earlier attempt has the reply. Raises `ModelError`."""
        assert self.contestant.model, "only a model can be asked"
        position, digest = len(self.replies), digest_of(prompt)
        if position < len(self._paid_for) and self._paid_for[position].prompt_digest == digest:
            self.replies.append(self._paid_for[position])
            self.api_issues += self.replies[-1].api_issues
        else:
            model, cancel = self.contestant.model, cancel or self.cancel
            self.replies.append(self._caller.ask(model, prompt, digest, self._spend_guard, cancel, self.api_issues))
            self._paid_for = []
            self._keep(self.replies)
        return self.replies[-1]

    def most_cost(self, prompt: Prompt) -> float | None:
        """Of asking the contestant. `None` if it has no price."""
        assert self.contestant.model, "only a model can be asked"
        return self._spend_guard.estimate(self._caller.endpoint_of(self.contestant.model), prompt)

    def judge(self, model: str, question: Question[Any]) -> Answer[Any]:
        return self._caller.judge(self.run.judges[model], question, self.trial, self._spend_guard, self.cancel)

    def step_of(self, reply: Reply, step_id: str) -> Step:
        return Step(
            id=step_id,
            kind=StepKind.REPLY,
            timestamp=reply.ended_at,
            text=reply.completion.text,
            request=self.request_id(reply),
            started_at=reply.started_at,
            ended_at=reply.ended_at,
        )

    def request_id(self, reply: Reply) -> str:
        return f"{native_id_of(self.run, self.trial)}-{self.replies.index(reply)}"


class Forecast(NamedTuple):
    """A call that a trial will make."""

    prompt: Prompt
    judge: str | None = None
    """`None` for a call to the contestant."""
    talk: "ConversationForecast | None" = None


class ConversationForecast(NamedTuple):
    """A conversation that a call opens, whose length is up to the model."""

    usual_calls: int
    most_calls: int
    most_usd: float | None
    """`None` if only its calls are limited."""
    usual_growth: int = 0
    most_growth: int = 0
    """Of the prompt with each call, in tokens."""


class SuiteWords(NamedTuple):
    """Each is marked for translation."""

    task: str
    tasks: tuple[str, str]
    """One and several, with an `{n}`."""
    sent: str
    """What goes to the hosts that follow."""
    rate: str = "pass@1"
    guide: str = ""
    """To the scoreboard."""
    must_all_pass: bool = False
    """It says whether pass^k is shown."""

    @property
    def task_title(self) -> str:
        return tr(self.task)

    def count_tasks(self, n: int) -> str:
        """Returns a count such as "3 problems"."""
        return trn(*self.tasks, n)

    def named_rates(self, totals: TrialTotals) -> list[tuple[str, PassRate]]:
        """Returns the pass rates to show, each with a name such as "pass@1"."""
        rates = [(f"pass@{rate.k}", rate) for rate in totals.pass_at_k]
        if self.must_all_pass:
            rates += [(f"pass^{rate.k}", rate) for rate in totals.pass_hat_k[1:]]
        return rates


class SuiteKind(Protocol):
    vocabulary: SuiteWords
    columns: Sequence[str]
    """The keys of a trial's `report` that its row in a CSV has."""

    is_quick: bool
    """Whether a trial that asks no model takes only a millisecond or two."""

    def __init__(self, run: Run) -> None: ...

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        """Those that the sandbox must run. With none, no sandbox is needed."""
        ...

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]: ...

    def play(self, attempt: Attempt) -> TrialOutcome:
        """Raises `AppError` if a provider or the sandbox fails."""
        ...

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        """What the trial's JSON holds beyond what every kind's does."""
        ...

    def summary(self, results: Results, contestant: int | None) -> Json:
        """The same for the run's JSON, or for one contestant's."""
        ...

    def line(self, trial: Json) -> Json | None:
        """What a JSONL file holds of a trial's JSON."""
        ...


class Draft(Struct, frozen=True, kw_only=True):
    """What a kind makes of an order: all of a run but the terms that every kind shares."""

    kind: str
    title: Words
    source: str
    setup: Raw
    contestants: list[Contestant]
    tasks: list[Task]
    trials: list[WholeTrial]
    secret_files: list[str] = []
    judges: list[str] = []
    """The models that its evaluators name. An empty name is the judge in the settings."""
    warnings: list[str] = []


def packed(value: object) -> Raw:
    return Raw(msgspec.json.encode(value))


def prompt_of(run: Run, messages: list[Json], tools: list[Json] | None = None) -> Prompt:
    return Prompt(messages=messages, max_tokens=run.max_tokens, temperature=run.temperature, tools=tools)


def request_step(text: str) -> Step:
    """The first of a trial's session."""
    return Step(id="request", kind=StepKind.PROMPT, timestamp=now_ms(), text=text)


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def check_size(trials: int) -> None:
    if trials > MOST_TRIALS:
        words = tr("That makes {n} trials, and a run holds {most}. Ask for fewer, or split it into several runs.")
        raise InputError(words.format(n=number(trials), most=number(MOST_TRIALS)))


def with_free_names(contestants: Sequence[Contestant]) -> list[Contestant]:
    named: list[Contestant] = []
    for each in contestants:
        named.append(structs.replace(each, name=free_name(each.name, [it.name for it in named])))
    return named
