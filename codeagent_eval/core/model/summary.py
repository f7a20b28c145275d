"""Defines a session's row in the list, which is also what `sessions --json` prints."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.costs import Cost, PriceEstimate
from codeagent_eval.core.model.findings import Mark, Outcome, Severity, Status, Verdict
from codeagent_eval.core.model.session import Listing, Tokens
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.projects import name_of_project

IDLE_TIMEOUT_MS = 600_000
"""A session that has logged nothing for this long no longer counts as running."""
WAITING_TIMEOUT_MS = 12 * 3_600_000
"""A question or a plan that has had no answer for this long no longer counts as waiting."""


class WaitingFor(StrEnum):
    """Says what the agent needs from the person before it can go on."""

    ANSWER = "answer"
    APPROVAL = "approval"
    PERMISSION = "permission"


class Summary(Struct, kw_only=True, rename="camel", gc=False):
    """Holds what the list shows of one session. The library stores it, so that listing reads no log."""

    id: str
    native_id: str
    agent: str
    parent_id: str | None = None
    copy_of: str | None = None
    path: str
    title: str
    project: str | None = None
    """This is the folder that the log names."""
    repository: str | None = None
    """This is the main folder of the repository that `project` is in, if that is known."""
    project_label: str | None = None
    """This is the end of the project's path, if another project has the same name."""
    models: tuple[str, ...] = ()
    listing: Listing = Listing.LISTED
    automated: bool = False
    mid_turn: bool = False
    waiting_for: WaitingFor | None = None
    """This is set if the log ends with the agent's question, plan or request for permission, however long ago."""
    current_action: str | None = None
    """This is the call that a running session is making, as one redacted line."""
    context_tokens: int | None = None
    """This is the size of the latest prompt to the model. Only a session that is mid-turn or waiting has it."""
    started_at: int | None = None
    ended_at: int | None = None
    updated_at: int | None = None
    user_messages: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0
    tokens: Tokens | None = None
    cost_usd: float | None = None
    known_cost_usd: float | None = None
    cost_is_estimate: bool = False
    cost_estimates: tuple[PriceEstimate, ...] = ()
    unpriced_models: tuple[str, ...] = ()
    lacks_tokens: bool = False
    """It is true if the log leaves out the tokens of some or all requests."""
    requests: int = 0
    needed_fix: int = 0
    first_tries: int = 0
    first_try_rate: float | None = None
    """This is the share, from 0 to 1, of the `first_tries` that worked."""
    rework_usd: float | None = None
    """This is `None` if a request that began with a defect report has no price."""
    fate: Fate = Fate.UNKNOWN
    """This is also unknown until the repository has been read."""
    score: int | None = None
    grade: str | None = None
    outcome: Outcome | None = None
    finding_kinds: tuple[str, ...] = ()
    """These are the kinds of the findings that count against it, the most severe first."""
    severity: Severity | None = None
    """This is the severity of its most severe finding."""
    needs_attention: bool = False
    reviewed: bool = False
    """It stays true until a serious finding or a bad ending comes after the review."""
    mark: Mark | None = None
    judge_verdict: Verdict | None = None
    """This is what the latest judge's result says, unless the session has gone on since."""
    warnings: tuple[str, ...] = ()
    transcript_lost: bool = False
    """It is true if the log is gone and no copy was kept, so that it cannot be opened or graded again."""
    snippet: str | None = None
    """This is the text around the place where a search matched."""

    @property
    def display_title(self) -> str:
        return self.title or tr("Untitled session")

    @property
    def status(self) -> Status | None:
        return self.outcome.status if self.outcome else None

    @property
    def verdict(self) -> Verdict | None:
        """Returns the user's mark, or else the judge's verdict. Either is shown in place of the rules' status."""
        return self.mark.verdict if self.mark else self.judge_verdict

    @property
    def is_trivial(self) -> bool:
        return self.outcome is not None and self.outcome.trivial

    @property
    def is_running(self) -> bool:
        """Tells whether the session is in the middle of a turn, needs nothing, and has logged something recently."""
        return self.mid_turn and self.waiting_for is None and now_ms() - (self.updated_at or 0) < IDLE_TIMEOUT_MS

    @property
    def is_waiting(self) -> bool:
        """Tells whether the agent recently asked for an answer, an approval or a permission, and has had none."""
        return self.waiting_for is not None and now_ms() - (self.updated_at or 0) < WAITING_TIMEOUT_MS

    @property
    def project_path(self) -> str | None:
        """Returns the path under which the session is grouped with the others of its project."""
        return self.repository or self.project

    @property
    def project_name(self) -> str:
        return self.project_label or name_of_project(self.project_path or "")

    @property
    def cost(self) -> Cost:
        return Cost.of(self.cost_usd, self.known_cost_usd, self.cost_is_estimate)

    @property
    def tokens_text(self) -> str:
        """Returns the total, with `+` after one that the log gives only in part."""
        return formatting.compact(self.tokens.total) + "+" * self.lacks_tokens if self.tokens else formatting.UNKNOWN

    @property
    def cost_text(self) -> str:
        return formatting.UNKNOWN if self.tokens is None and self.cost_usd is None else self.cost.text


def live_sessions(summaries: Iterable[Summary]) -> list[Summary]:
    """Returns the sessions that wait for the user, and then those that are running."""
    unfinished = [summary for summary in summaries if summary.waiting_for or summary.mid_turn]
    waiting = [summary for summary in unfinished if summary.is_waiting]
    return waiting + [summary for summary in unfinished if summary.is_running]


StoredSummaries = dict[int, tuple[str, Summary]]
"""It holds the stamp and the summary of each session, by its row in the library."""


def redundant_copies(summaries: Iterable[Summary]) -> set[str]:
    """Returns the ids of the imported sessions that add nothing, because their original can be read."""
    rows = list(summaries)
    copies = {row.id: row.copy_of for row in rows if row.copy_of}
    if not copies:
        return set()
    readable = {row.id for row in rows if row.listing is not Listing.DELETED and not row.transcript_lost}
    return {copy for copy, original in copies.items() if original in readable}
