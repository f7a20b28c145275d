"""A run and its trials, of any kind of suite.

The library keeps these, so a field can be added, with a default, but never renamed.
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
MOST_TRIALS = 100_000
REPLAYER, IDLER, BASELINE_PLAYER = mark("Reference solution"), mark("Untouched"), mark("Baseline player")
"""The built-in contestants. Results add up by name, so these are kept in English."""
_BRIEF = 240


class Contestant(Struct, frozen=True, rename="camel"):
    name: str
    model: ModelChoice | None = None
    """`None` where the answers come from elsewhere, such as a file."""
    command: str = ""
    """Starts the user's own agent, which no sandbox confines."""

    @property
    def title(self) -> str:
        return player_title(self.name)


class Run(Struct, frozen=True, kw_only=True, rename="camel"):
    id: str
    kind: str
    title: Words = field(name="name")
    created_at: int
    contestants: list[Contestant]
    setup: Raw
    """What its kind needs for every trial."""
    source: str = ""
    """The suite's file."""
    secret_files: list[str] = []
    """Those that hold its answers, to be kept from an agent."""
    judges: dict[str, ModelChoice] = {}
    """By the name that an evaluator gives, which is empty for the judge in the settings."""
    hosts: list[str] = []
    """Where the user agreed that its text may go."""
    temperature: float = 0
    max_tokens: int = 4096
    sandbox: str | None = None
    """`None` if it runs no code."""
    workers: int | None = None
    cap_usd: float | None = None
    fingerprint: str = ""
    """The same for runs that were ordered alike."""
    is_cancelled: bool = False
    note: str = ""
    """Why it last paused by itself."""

    @property
    def name(self) -> str:
        return str(self.title)

    @property
    def commands(self) -> list[str]:
        return [each.command for each in self.contestants if each.command]


class TaskHeading(Struct, frozen=True, rename="camel"):
    id: str
    title: str = ""
    group: str = ""
    digest: str = ""
    """Tells whether a task of this id is the same in another run."""
    facts: Raw = NO_DETAIL
    """The little that its kind needs to add up many trials. An outcome has some too."""


class Task(Struct, frozen=True):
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
    """In place of the status's, and marked for translation."""
    facts: Raw = NO_DETAIL

    @property
    def words(self) -> str:
        return tr(self.title) if self.title else self.status.words

    @property
    def brief(self) -> str:
        """Why, in a line. An error is not cut, since its remedy comes last."""
        return one_line(str(self.why), None if self.status is TrialStatus.ERROR else _BRIEF)


class Trial(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    number: int
    contestant: int
    task: int
    """Positions among the run's."""
    repeat: int = 1
    outcome: TrialOutcome = TrialOutcome(status=TrialStatus.PENDING)
    duration_ms: int | None = None
    tokens: Tokens | None = None
    cost_usd: float | None = None
    """Of the contestant's own replies, without any judge's."""
    known_cost_usd: float | None = None
    """Set only where some requests have no price, and so `cost_usd` is `None`."""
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
    """Kept as soon as it arrives, so that a trial that starts again does not pay again."""

    prompt_digest: str
    completion: Completion
    started_at: int
    ended_at: int
    cost_usd: float | None
    cost_is_estimate: bool = False
    provider: str | None = None
    api_issues: list[str] = []
    """How each try before it failed."""


class WholeTrial(Struct, frozen=True):
    trial: Trial
    replies: list[Reply] = []
    detail: Raw = NO_DETAIL
    """In the shape of the run's kind."""


class RunState(LabelledEnum):
    RUNNING = "running", mark("Running")
    PAUSED = "paused", mark("Paused")
    CANCELLED = "cancelled", mark("Cancelled")
    FINISHED = "finished", mark("Finished")


class RunProgress(Struct, frozen=True):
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
    return tr(name) if name in (REPLAYER, IDLER, BASELINE_PLAYER) else name


def native_id_of(run: Run, trial: Trial) -> str:
    return f"{run.id}-{trial.number}"


def session_id_of(run: Run, trial: Trial) -> str:
    return session_id(TrialReader.agent, native_id_of(run, trial))
