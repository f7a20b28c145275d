"""The result of grading a session. Its JSON is a public contract, and is what the library stores."""

from enum import StrEnum

from msgspec import UNSET, Struct, structs

from codeagent_eval.core.model.costs import Cost, PriceEstimate
from codeagent_eval.core.model.findings import Finding, Outcome
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import Wording


class Tier(StrEnum):
    PANEL = "panel"
    SINGLE = "single"
    RULES = "rules"
    HOST = "host"
    """Stored by Code Agent's own evaluator."""


class Dimension(StrEnum):
    TASK = "task_completion"
    TOOLS = "tool_efficiency"
    DIALOG = "dialog_quality"
    CODE = "code_quality"
    PERFORMANCE = "performance"
    SECURITY = "security"


class _Part(Struct, kw_only=True, rename="camel"):
    pass


class SubMetric(_Part, kw_only=True):
    id: str | None = None
    name: str
    value: int | float | None
    unit: str = ""
    """Never translated."""
    score: int | None = None
    """What the value earned. `None` where it only informs, or was never recorded."""
    steps: list[int] = []
    """The steps that it rests on."""


class DimensionScore(_Part, kw_only=True):
    dimension: str
    """A `Dimension`, but for the further ids that Code Agent's results may hold."""
    score: int | None
    weight: float
    source: Tier = Tier.RULES
    reasons: list[str] = []
    sub_metrics: list[SubMetric] = []
    suggestions: list[str] = []


class Statistics(_Part, kw_only=True):
    duration: int | None = None
    turn_count: int | None = None
    tool_call_count: int | None = None
    input_tokens: int | None = None
    """Cached tokens included."""
    output_tokens: int | None = None
    total_cost: float | None = None
    known_cost_usd: float | None = None
    cost_is_estimate: bool = False
    cost_estimates: tuple[PriceEstimate, ...] = ()
    unpriced_models: tuple[str, ...] = ()
    flat_rate_cost: float | None = None
    """The `classic` rubric scores this figure. It is not what anything cost."""

    @property
    def cost(self) -> Cost:
        return Cost.of(self.total_cost, self.known_cost_usd, self.cost_is_estimate)


class Remark(_Part, kw_only=True):
    """Something that a reviewer said, and the steps that it cited of those it was shown."""

    text: str
    steps: list[int] = []
    step_ids: list[str] = []


class Review(_Part, kw_only=True):
    """One reviewer's answer. A reviewer that failed has an `error` and no numbers."""

    id: str
    name: str
    model: str
    error: str | None = None
    passed: bool | None = None
    score: int | None = None
    scores: dict[str, int] | None = None
    findings: list[Remark] = []
    concerns: list[Remark] = []
    summary: str | None = None
    dropped_citations: int = 0
    """Of steps that it was not shown."""


class Agreement(StrEnum):
    ALL_PASSED = "all_passed"
    ALL_FAILED = "all_failed"
    SPLIT = "split"


class Consensus(_Part, kw_only=True):
    status: Agreement
    passed: int
    answered: int
    incomplete: bool
    spread: int
    """Points between the highest and the lowest reviewer."""


class CodeStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    NOT_CHECKED = "not_checked"


class CodeCheck(_Part, kw_only=True):
    """The syntax of one written file, or of one fenced block where `path` is `None`."""

    step: int
    path: str | None = None
    language: str | None = None
    status: CodeStatus
    line: int | None = None
    message: str | None = None
    cause: str | None = None
    """A `Cause`, unless another release saved it."""
    detail: str | None = None
    """What the `message` quotes."""


class Fallback(_Part, kw_only=True):
    tier: Tier
    reason: str


class Judging(_Part, kw_only=True):
    """What the judges took, failed tiers included."""

    models: list[str]
    prompt_hash: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cost_is_estimate: bool = False
    cached: int = 0
    """Answers that came from the cache, and so cost nothing."""
    notes: list[str] = []
    """What did not go as set up: a second model, a shortened digest, a budget nearly spent."""
    prompt_version: int | None = None
    depth: str | None = None
    dropped_citations: int = 0

    @property
    def cost_text(self) -> str:
        """Returns the cost as users read it, with a note if answers came from the cache."""
        price = Cost(self.cost_usd, self.cost_is_estimate).text
        if self.cached:
            return tr("{price}, partly from the cache", price=price) if self.calls else tr("from the cache")
        return price


class Coverage(_Part, kw_only=True):
    """How far the session had got when it was graded."""

    steps: int
    last_step_id: str | None
    finished_calls: int


class Evaluation(_Part, kw_only=True):
    id: str
    session_id: str
    session_title: str = ""
    timestamp: int
    overall_score: int | None
    grade: str | None
    unscored_reason: str | None = None
    metrics: list[DimensionScore]
    statistics: Statistics
    top_suggestions: list[str] = []
    ai_summary: str | None = None
    tier: Tier
    rubric: str | None = None
    rubric_version: int | None = None
    fallbacks: list[Fallback] = []
    reviewers: list[Review] = []
    consensus: Consensus | None = None
    code_check: list[CodeCheck] | None = None
    judging: Judging | None = None
    coverage: Coverage | None = None
    outcome: Outcome | None = None
    findings: list[Finding] = []
    capped_by: str | None = None
    """The kind of finding that limits the grade."""
    wordings: list[Wording] = []
    """For those of our own sentences that no id, kind or cause stands for. Not in the public JSON."""

    def public(self) -> "Evaluation":
        """A copy that is fit only to be encoded."""
        return structs.replace(self, wordings=UNSET)

    @property
    def counted_findings(self) -> list[Finding]:
        """For showing: a finding took no points from a dimension that a judge scored."""
        judged = {each.dimension for each in self.metrics if each.source is not Tier.RULES}
        return [structs.replace(each, points=0) if each.dimension in judged else each for each in self.findings]

    def score_of(self, dimension: str) -> int | None:
        return next((metric.score for metric in self.metrics if metric.dimension == dimension), None)
