"""Defines what the Overview says of a period and a project. Its JSON is public."""

from datetime import date
from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.base.confidence import wilson
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.lessons import Lesson
from codeagent_eval.core.model.marked_dates import DateComparison
from codeagent_eval.core.model.summary import WaitingFor


class Measure(StrEnum):
    """Names one of the Overview's four figures."""

    SPEND = "spend"
    FIRST_TRY = "firstTry"
    REWORK = "rework"
    SHIPPED = "shipped"


class Trend(StrEnum):
    UP = "up"
    DOWN = "down"


class Share(Struct, frozen=True, kw_only=True):
    """Holds a count out of a total. With a total of 0 it has no rate and no interval."""

    count: int
    of: int
    rate: float | None
    interval: tuple[float, float] | None
    """This is the rate's 95% Wilson interval, which takes the cases to be independent."""

    @classmethod
    def counted(cls, count: int, of: int) -> "Share":
        rate = count / of if of else None
        return cls(count=count, of=of, rate=rate, interval=None if rate is None else wilson(rate, of))

    def is_clearly_above(self, other: "Share") -> bool:
        """Tells whether its interval lies wholly above the other's."""
        return bool(self.interval and other.interval and self.interval[0] > other.interval[1])


class PeriodFigures(Struct, frozen=True, kw_only=True, rename="camel"):
    since: date | None
    until: date | None
    """Both days are included. They are `None` for all time."""
    sessions: int
    requests: int
    spend: Cost | None
    """This is `None` if the logs record no usage."""
    first_try: Share
    rework: Cost
    rework_requests: int
    rework_ms: int
    shipped: Share
    """This is out of the sessions whose fate is known."""

    @property
    def is_empty(self) -> bool:
        return not (self.sessions or self.requests or self.spend)


class Trends(Struct, frozen=True, kw_only=True, rename="camel"):
    """Says which way each figure has moved since the period before. It is `None` where the counts cannot tell."""

    spend: Trend | None = None
    first_try: Trend | None = None
    rework: Trend | None = None
    shipped: Trend | None = None


class CostlyRequest(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes a request whose work had to be put right."""

    session_id: str
    project: str
    model: str | None
    number: int
    started_at: int | None
    steps: list[int]
    step_ids: list[str]
    """The steps are the request's prompt, and then the person's complaint."""
    prompt: str
    complaint: str
    fixes: int
    cost: Cost
    """This is the cost of its fixes, and of any fixes of those."""
    duration_ms: int | None


class Performer(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds one row of the table of models, or of agents."""

    key: str | None
    """This is the model's or the agent's id. It is `None` if the log names no model."""
    name: str
    requests: int
    first_try: Share
    shipped: Share
    rework: Cost
    """This is the cost of putting its work right, whoever did that."""
    accepted: int
    cost_per_accepted: Cost | None
    """This includes the rework, and the attempts that came to nothing. It is `None` if none was accepted."""
    ahead_of: list[str]
    """These are the keys of the rows whose first-try intervals lie wholly below this one's."""


class OpenSession(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes a session that is running or, if it has `waiting_for`, waiting."""

    session_id: str
    title: str
    project: str
    agent_name: str
    updated_at: int | None
    last_step_id: str | None
    waiting_for: WaitingFor | None
    current_action: str | None
    context_tokens: int | None
    cost: Cost | None
    """This is its cost so far, if it has logged any use."""


class Overview(Struct, frozen=True, kw_only=True, rename="camel"):
    project: str | None
    period: PeriodFigures
    before: PeriodFigures | None
    """This is the period of equal length just before. All time has none."""
    trends: Trends
    costliest: list[CostlyRequest]
    models: list[Performer]
    agents: list[Performer]
    waiting: list[OpenSession]
    running: list[OpenSession]
    """Both are as of now, whatever the period."""
    lessons: list[Lesson] = []
    dates: list[DateComparison] = []
    """Lessons and marked dates take longer to work out, so the window adds them by itself."""
