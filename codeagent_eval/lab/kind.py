"""Defines the contract between the engine and a kind of suite.

To add a kind, implement `SuiteKind` and list it in `kinds`.
"""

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
from codeagent_eval.lab.runs import MAX_TRIALS, Contestant, Reply, Run, Task, TrialOutcome, WholeTrial, native_id_of
from codeagent_eval.lab.sandbox.interface import NO_MOUNTS, Language, Mounts, Sandbox
from codeagent_eval.lab.statistics import PassRate, TrialTotals
from codeagent_eval.llm.messages import Prompt
from codeagent_eval.llm.questions import Answer, Question

Json = dict[str, Any]


class Attempt:
    """Holds one try at a trial.

    The engine passes it to `SuiteKind.play`, which calls models and borrows a sandbox through it. Its `detail` and
    `steps` are stored even if it ends in an error.
    """

    def __init__(
        self,
        run: Run,
        before: WholeTrial,
        task: Raw,
        caller: Caller,
        sandbox: Callable[[Mounts], AbstractContextManager[Sandbox]],
        keep: Callable[[Sequence[Reply]], object],
        cancel: CancelToken,
    ) -> None:
        self.run = run
        self.trial = before.trial
        self.task = task
        self._lend = sandbox
        self.cancel = cancel
        self.contestant = run.contestants[before.trial.contestant]
        self.detail = before.detail
        self.steps: list[Step] = []
        """These become the steps of the trial's session."""
        self.project = english(run.title)
        self.log: Session | None = None
        """This is the log that the user's own agent wrote. It is used in place of `steps`."""
        self.replies: list[Reply] = []
        self.api_issues: list[str] = []
        self._stored_replies = before.replies
        self._caller = caller
        self._keep = keep
        self._spend_guard = caller.spend_guard(cancel)

    def sandbox(self, mounts: Mounts = NO_MOUNTS) -> AbstractContextManager[Sandbox]:
        return self._lend(mounts)

    def ask(self, prompt: Prompt, cancel: CancelToken | None = None) -> Reply:
        """Returns the contestant's reply, reusing one that an earlier attempt paid for. Raises `ModelError`."""
        assert self.contestant.model, "only a model can be asked"
        position = len(self.replies)
        digest = digest_of(prompt)
        if position < len(self._stored_replies) and self._stored_replies[position].prompt_digest == digest:
            self.replies.append(self._stored_replies[position])
            self.api_issues += self.replies[-1].api_issues
        else:
            model = self.contestant.model
            cancel = cancel or self.cancel
            self.replies.append(self._caller.ask(model, prompt, digest, self._spend_guard, cancel, self.api_issues))
            self._stored_replies = []
            self._keep(self.replies)
        return self.replies[-1]

    def most_cost(self, prompt: Prompt) -> float | None:
        """Returns the most that asking the contestant could cost, or `None` if it has no price."""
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
    """Describes a call that a trial will make, so that a run's cost can be estimated."""

    prompt: Prompt
    judge: str | None = None
    """It is `None` for a call to the contestant."""
    conversation: "ConversationForecast | None" = None
    usual_prompt: Prompt | None = None
    """It is given where `prompt` holds a placeholder for the longest answer, and holds one of a usual length."""


class ConversationForecast(NamedTuple):
    """Describes the conversation that a call opens, whose length is up to the model."""

    usual_calls: int
    most_calls: int
    most_usd: float | None
    """It is `None` if only the number of calls is limited."""
    usual_growth: int = 0
    most_growth: int = 0
    """The growth is the number of tokens that each call adds to the prompt."""


class SuiteWords(NamedTuple):
    """Holds the words that differ between kinds of suite. Each is marked for translation."""

    task: str
    tasks: tuple[str, str]
    """These are the singular and the plural, with an `{n}`."""
    sent: str
    """This says what is sent, and introduces the list of hosts."""
    rate: str = "pass@1"
    guide: str = ""
    """This explains the scoreboard."""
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
    """Is what the engine needs from a kind of suite: how to forecast, play and report a trial."""

    vocabulary: SuiteWords
    columns: Sequence[str]
    """These keys of a trial's `report` become columns of its row in a CSV file."""

    is_quick: bool
    """It says whether a trial that asks no model takes only a millisecond or two."""

    def __init__(self, run: Run) -> None: ...

    def languages(self, tasks: Sequence[Raw]) -> set[Language]:
        """Returns the languages that the sandbox must run. With none, no sandbox is needed."""
        ...

    def forecast(self, before: WholeTrial, task: Raw) -> list[Forecast]: ...

    def play(self, attempt: Attempt) -> TrialOutcome:
        """Plays one trial. Raises `AppError` if a provider or the sandbox fails."""
        ...

    def report(self, whole: WholeTrial, task: Raw) -> Json:
        """Returns the keys that this kind adds to a trial's JSON."""
        ...

    def summary(self, results: Results, contestant: int | None) -> Json:
        """Returns the keys that this kind adds to the JSON of the run, or of one contestant."""
        ...

    def line(self, trial: Json) -> Json | None:
        """Returns a trial's line in a JSONL file, given its JSON, or `None` to leave it out."""
        ...


class Draft(Struct, frozen=True, kw_only=True):
    """Holds a run that is not yet started, without the options that every kind of suite shares."""

    kind: str
    title: Words
    source: str
    setup: Raw
    contestants: list[Contestant]
    tasks: list[Task]
    trials: list[WholeTrial]
    secret_files: list[str] = []
    """These files hold the answers, and are hidden from an agent."""
    judges: list[str] = []
    """These are the models that its evaluators name. An empty name means the judge in the settings."""
    warnings: list[str] = []


def packed(value: object) -> Raw:
    """Encodes a value as JSON for storage."""
    return Raw(msgspec.json.encode(value))


def prompt_of(run: Run, messages: list[Json], tools: list[Json] | None = None) -> Prompt:
    return Prompt(messages=messages, max_tokens=run.max_tokens, temperature=run.temperature, tools=tools)


def request_step(text: str) -> Step:
    """Returns the first step of a trial's session."""
    return Step(id="request", kind=StepKind.PROMPT, timestamp=now_ms(), text=text)


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def check_size(trials: int) -> None:
    if trials > MAX_TRIALS:
        words = tr("That makes {n} trials, and the limit is {most}. Ask for fewer, or split it into several runs.")
        raise InputError(words.format(n=number(trials), most=number(MAX_TRIALS)))


def with_free_names(contestants: Sequence[Contestant]) -> list[Contestant]:
    """Returns the contestants, renamed where two have the same name."""
    named: list[Contestant] = []
    for contestant in contestants:
        named.append(structs.replace(contestant, name=free_name(contestant.name, [other.name for other in named])))
    return named
