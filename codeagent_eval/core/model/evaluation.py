"""Defines the result of grading a session. Its JSON is a public contract, and is what the library stores."""

from enum import StrEnum

from msgspec import UNSET, Struct, structs

from codeagent_eval.core.model.costs import Cost, PriceEstimate, judging_price
from codeagent_eval.core.model.findings import Finding, Outcome, Verdict
from codeagent_eval.core.model.requests import RequestReading, RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.phrases import Wording

_TASK_WORKED_FROM = 70
_TASK_FAILED_BELOW = 50


class Tier(StrEnum):
    """Says what graded a session: a panel of reviewers, a single judge, or the rules."""

    PANEL = "panel"
    SINGLE = "single"
    RULES = "rules"
    HOST = "host"
    """The result was stored by Code Agent's own evaluator."""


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
    """Holds one measurement behind a dimension's score."""

    id: str | None = None
    name: str
    value: int | float | None
    unit: str = ""
    """It is never translated."""
    score: int | None = None
    """This is what the value earned. It is `None` where the value only informs, or was never recorded."""
    steps: list[int] = []
    """These are the steps that it is based on."""


class Remark(_Part, kw_only=True):
    """Holds something that a judge said, with the steps that it cited among those that it was shown."""

    text: str
    steps: list[int] = []
    step_ids: list[str] = []
    quote: str = ""
    """This is the line that shows a defect. It occurs in what the judge was shown."""
    quote_dropped: bool = False
    """This is true if the judge quoted a line that it was not shown."""


class DimensionScore(_Part, kw_only=True):
    dimension: str
    """It is a `Dimension`, or one of the further ids that Code Agent's results may hold."""
    score: int | None
    weight: float
    source: Tier = Tier.RULES
    reasons: list[str] = []
    sub_metrics: list[SubMetric] = []
    suggestions: list[str] = []
    remarks: list[Remark] = []
    """These are those of a single judge's reasons for which it gave a quote."""

    def remark_for(self, reason: str) -> Remark:
        """Returns one of the reasons with any quote that belongs to it."""
        return next((remark for remark in self.remarks if remark.text == reason), Remark(text=reason))


class Statistics(_Part, kw_only=True):
    duration: int | None = None
    turn_count: int | None = None
    tool_call_count: int | None = None
    input_tokens: int | None = None
    """It includes cached tokens."""
    output_tokens: int | None = None
    total_cost: float | None = None
    known_cost_usd: float | None = None
    cost_is_estimate: bool = False
    cost_estimates: tuple[PriceEstimate, ...] = ()
    unpriced_models: tuple[str, ...] = ()
    lacks_tokens: bool = False
    flat_rate_cost: float | None = None
    """The `classic` rubric scores this figure. It is not what anything cost."""

    @property
    def cost(self) -> Cost:
        return Cost.of(self.total_cost, self.known_cost_usd, self.cost_is_estimate)


class Review(_Part, kw_only=True):
    """Holds one reviewer's answer. A reviewer that failed has an `error` and no numbers."""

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
    """This counts its citations of steps that it was not shown."""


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
    """This is the difference in points between the highest and the lowest reviewer."""


class CodeStatus(StrEnum):
    OK = "ok"
    ERROR = "error"
    NOT_CHECKED = "not_checked"


class CodeCheck(_Part, kw_only=True):
    """Holds the syntax check of one written file, or of one fenced block if `path` is `None`."""

    step: int
    path: str | None = None
    language: str | None = None
    status: CodeStatus
    line: int | None = None
    message: str | None = None
    cause: str | None = None
    """It is a `Cause`, unless another release saved it."""
    detail: str | None = None
    """This is the text that `message` quotes."""


class Fallback(_Part, kw_only=True):
    """Records that a tier failed, and why, so that the next one was tried."""

    tier: Tier
    reason: str


class Judging(_Part, kw_only=True):
    """Records the calls, tokens and cost of the judges, including those of tiers that failed."""

    models: list[str]
    prompt_hash: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    cost_is_estimate: bool = False
    cached: int = 0
    """This counts the answers that came from the cache, and so cost nothing."""
    notes: list[str] = []
    """These say what did not go as configured, such as a fallback model or a shortened digest."""
    prompt_version: int | None = None
    depth: str | None = None
    dropped_citations: int = 0

    @property
    def cost_text(self) -> str:
        """Returns the cost as users read it, with a note if answers came from the cache."""
        price = judging_price(Cost(self.cost_usd, self.cost_is_estimate), self.models)
        if self.cached:
            return tr("{price}, partly from the cache", price=price) if self.calls else tr("from the cache")
        return price


class Coverage(_Part, kw_only=True):
    """Records how far the session had got when it was graded."""

    steps: int
    last_step_id: str | None
    finished_calls: int


class Evaluation(_Part, kw_only=True):
    """Holds one grading of one session: its scores, its findings, and what any judges said.

    Every tier returns this type. Call `public` before printing it as JSON.
    """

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
    requests: list[RequestVerdict] = []
    readings: list[RequestReading] = []
    """These are the judge's readings of the requests, which go on applying when the session is graded again."""
    findings: list[Finding] = []
    capped_by: str | None = None
    """This is the kind of finding that limits the grade."""
    wordings: list[Wording] = []
    """These let us translate those of our own sentences that no id, kind or cause identifies. They are not public."""

    def public(self) -> "Evaluation":
        """Returns a copy without the private fields, which can only be encoded."""
        return structs.replace(self, wordings=UNSET)

    @property
    def counted_findings(self) -> list[Finding]:
        """Returns the findings for display.

        One in a dimension that a judge scored shows no points, since it took none.
        """
        judged = {metric.dimension for metric in self.metrics if metric.source is not Tier.RULES}
        return [
            structs.replace(finding, points=0) if finding.dimension in judged else finding for finding in self.findings
        ]

    @property
    def judge_verdict(self) -> Verdict | None:
        """Returns what a unanimous panel says, or else a judge's score for the task if that is clearly high or low."""
        if self.tier not in (Tier.PANEL, Tier.SINGLE):
            return None
        if self.consensus and self.consensus.status is not Agreement.SPLIT and not self.consensus.incomplete:
            return Verdict.WORKED if self.consensus.status is Agreement.ALL_PASSED else Verdict.FAILED
        task = self.score_of(Dimension.TASK)
        if task is None or _TASK_FAILED_BELOW <= task < _TASK_WORKED_FROM:
            return None
        return Verdict.WORKED if task >= _TASK_WORKED_FROM else Verdict.FAILED

    def score_of(self, dimension: str) -> int | None:
        return next((metric.score for metric in self.metrics if metric.dimension == dimension), None)
