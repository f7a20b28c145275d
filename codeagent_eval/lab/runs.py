"""Defines a run and its trials, for any kind of suite.

The library stores these, so a field may be added with a default, but never renamed.
"""

from collections.abc import Mapping

from msgspec import Raw, Struct, field

from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens, session_id
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.phrases import Words
from codeagent_eval.lab.terms import LabelledEnum
from codeagent_eval.llm.messages import Completion
from codeagent_eval.sources.trials import TrialReader

NO_DETAIL = Raw(b"null")
MAX_TRIALS = 100_000
SOLUTION_PLAYER = mark("Reference solution")
UNTOUCHED_PLAYER = mark("Untouched")
BASELINE_PLAYER = mark("Baseline player")
"""These are the built-in contestants. Results are added up by name, so the names are stored in English."""
_BRIEF_LENGTH = 240


class Contestant(Struct, frozen=True, rename="camel"):
    """Is what a run tests: a model, the user's own agent, a file of answers or a built-in player."""

    name: str
    model: ModelChoice | None = None
    """It is `None` where the answers come from elsewhere, such as a file."""
    command: str = ""
    """This command starts the user's own agent, which no sandbox confines."""

    @property
    def title(self) -> str:
        return player_title(self.name)


class Run(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds the options of one run of a suite. Its tasks and trials are stored beside it."""

    id: str
    kind: str
    title: Words = field(name="name")
    created_at: int
    contestants: list[Contestant]
    setup: Raw
    """This is the JSON that its kind needs for every trial."""
    source: str = ""
    """This is the path of the suite's file."""
    secret_files: list[str] = []
    """These files hold the answers, and are hidden from an agent."""
    judges: dict[str, ModelChoice] = {}
    """The key is the model name that an evaluator gives, which is empty for the judge in the settings."""
    hosts: list[str] = []
    """The user agreed that the run's text may be sent to these hosts."""
    temperature: float = 0
    max_tokens: int = 4096
    sandbox: str | None = None
    """It is `None` if the run executes no code."""
    workers: int | None = None
    cap_usd: float | None = None
    fingerprint: str = ""
    """It is the same for runs that were started with the same suite and options."""
    is_cancelled: bool = False
    note: str = ""
    """This says why the run last paused by itself."""

    @property
    def name(self) -> str:
        return str(self.title)

    @property
    def commands(self) -> list[str]:
        return [contestant.command for contestant in self.contestants if contestant.command]


class TaskHeading(Struct, frozen=True, rename="camel"):
    """Holds what lists and totals need to know about a task, without its data."""

    id: str
    title: str = ""
    group: str = ""
    digest: str = ""
    """It tells whether the task with this id in another run is the same task."""
    facts: Raw = NO_DETAIL
    """This is the small amount of JSON that its kind needs to add up many trials."""


class Task(Struct, frozen=True):
    """Is one problem, case or workflow test of a run. Only its kind can read its `data`."""

    heading: TaskHeading
    data: Raw


class TrialStatus(LabelledEnum):
    PENDING = "pending", mark("Not run yet")
    PASSED = "passed", mark("Passed")
    FAILED = "failed", mark("Failed")
    UNSCORED = "unscored", mark("Unscored")
    ERROR = "error", mark("Error")
    """A provider or the sandbox failed, which says nothing about the answer."""


class TrialOutcome(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    status: TrialStatus
    score: float | None = None
    why: Words = ""
    awaits_review: bool = False
    can_retry: bool = False
    title: str = ""
    """It is shown in place of the status, and is marked for translation."""
    facts: Raw = NO_DETAIL

    @property
    def words(self) -> str:
        return tr(self.title) if self.title else self.status.words

    @property
    def brief(self) -> str:
        """Returns the reason on one line. An error is not shortened, since its remedy comes last."""
        return one_line(str(self.why), None if self.status is TrialStatus.ERROR else _BRIEF_LENGTH)


class Trial(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """Is one repeat of one task by one contestant."""

    number: int
    contestant: int
    task: int
    """`contestant` and `task` are positions in the run's lists."""
    repeat: int = 1
    outcome: TrialOutcome = TrialOutcome(status=TrialStatus.PENDING)
    duration_ms: int | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    """This covers the contestant's own replies, and no judge's."""
    known_cost_usd: float | None = None
    """It is set only where some requests have no price, and so `cost_usd` is `None`."""
    cost_is_estimate: bool = False
    has_replies: bool = False
    was_cut_off: bool = False
    has_session: bool = False
    api_issues: int = 0

    @property
    def status(self) -> TrialStatus:
        return self.outcome.status

    @property
    def cost(self) -> Cost:
        return Cost.of(self.cost_usd, self.known_cost_usd, self.cost_is_estimate)


class Reply(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds a model's reply. It is stored on arrival, so that a trial that starts again does not pay again."""

    prompt_digest: str
    completion: Completion
    started_at: int
    ended_at: int
    cost_usd: float | None
    cost_is_estimate: bool = False
    provider: str | None = None
    api_issues: list[str] = []
    """These say how each earlier try failed."""


class WholeTrial(Struct, frozen=True):
    """Holds a trial with its replies and its detail, which are large and are loaded only when needed."""

    trial: Trial
    replies: list[Reply] = []
    detail: Raw = NO_DETAIL
    """This is JSON in the shape that the run's kind defines."""


class RunState(LabelledEnum):
    RUNNING = "running", mark("Running")
    PAUSED = "paused", mark("Paused")
    CANCELLED = "cancelled", mark("Cancelled")
    FINISHED = "finished", mark("Finished")


class RunProgress(Struct, frozen=True):
    """Holds a run with its state and the number of trials in each status."""

    run: Run
    state: RunState
    counts: Mapping[TrialStatus, int]

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def done(self) -> int:
        return self.total - self.counts[TrialStatus.PENDING]


def player_title(name: str) -> str:
    return tr(name) if name in (SOLUTION_PLAYER, UNTOUCHED_PLAYER, BASELINE_PLAYER) else name


def native_id_of(run: Run, trial: Trial) -> str:
    return f"{run.id}-{trial.number}"


def session_id_of(run: Run, trial: Trial) -> str:
    return session_id(TrialReader.agent, native_id_of(run, trial))
