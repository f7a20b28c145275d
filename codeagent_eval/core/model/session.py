"""The one shape that every source yields. Times are Unix milliseconds; `None` is "not recorded"."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.phrases import Words


class ToolKind(StrEnum):
    SHELL = "shell"
    READ = "read"
    WRITE = "write"
    EDIT = "edit"
    SEARCH = "search"
    WEB = "web"
    DELEGATE = "delegate"
    OTHER = "other"


class CallStatus(StrEnum):
    OK = "ok"
    FAILED = "failed"
    REFUSED = "refused"
    """The user turned it down or stopped it."""
    BLOCKED = "blocked"
    """A hook, a permission rule or a sandbox policy kept it from running."""
    UNKNOWN = "unknown"

    @property
    def is_denied(self) -> bool:
        """Tells whether the user or a rule stopped the call, so that it neither worked nor failed."""
        return self is CallStatus.REFUSED or self is CallStatus.BLOCKED


class StepKind(StrEnum):
    PROMPT = "prompt"
    REPLY = "reply"
    COMMAND = "command"
    INTERRUPT = "interrupt"
    COMPACTION = "compaction"
    ERROR = "error"
    HARNESS = "harness"
    """A message to the agent that no person typed, such as a notification or a hook's feedback."""


_MESSAGE_KINDS = (StepKind.PROMPT, StepKind.REPLY)


class Listing(StrEnum):
    """How the agent itself files a session. Only `LISTED` ones are in the everyday list."""

    LISTED = "listed"
    ARCHIVED = "archived"
    SUBAGENT = "subagent"
    EMPTY = "empty"
    """It holds only commands that never reached a model, such as `/usage`."""
    DELETED = "deleted"


class Replacement(Struct, frozen=True):
    old: str
    new: str
    everywhere: bool = False


class ToolCall(Struct, kw_only=True, gc=False):
    id: str
    name: str
    kind: ToolKind
    arguments: dict[str, Any] = {}
    command: str | None = None
    paths: tuple[str, ...] = ()
    content: str | None = None
    """What a write puts in the file: all of it, unless `appends`."""
    appends: bool = False
    replacements: tuple[Replacement, ...] = ()
    status: CallStatus = CallStatus.UNKNOWN
    output: str = ""
    started_at: int | None = None
    duration_ms: int | None = None
    ends_turn: bool = False
    """Whether it hands the work, or a question, to the user, so that no reply need follow."""

    @property
    def has_ended(self) -> bool:
        """Some logs hold a call's output without saying whether it worked."""
        return self.status is not CallStatus.UNKNOWN or bool(self.output)

    @property
    def target(self) -> str:
        """What the call acts on, for one-line descriptions."""
        if self.command or self.paths:
            return self.command or self.paths[0]
        return next((value for value in self.arguments.values() if isinstance(value, str)), "")


class Step(Struct, kw_only=True, gc=False):
    """A prompt, one model reply with the calls that it made, or something that happened between."""

    id: str
    kind: StepKind
    timestamp: int | None = None
    text: str = ""
    thinking: str = ""
    calls: list[ToolCall] = []
    request: str | None = None
    """The `Usage.request` that paid for this step, where the source links them."""
    started_at: int | None = None
    ended_at: int | None = None
    """As in `Usage`, which a reply may lack. `timestamp` is anywhere between the two, by source."""


class Tokens(Struct, frozen=True, rename="camel", gc=False):
    """Four buckets that do not overlap."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output

    @classmethod
    def sum(cls, parts: Iterable["Tokens"]) -> "Tokens":
        return cls(*map(sum, zip(*map(structs.astuple, parts), strict=True)))


class Usage(Struct, kw_only=True, gc=False):
    """What one model request spent."""

    request: str
    """The same in every file that holds a copy of the request."""
    tokens: Tokens
    model: str | None = None
    provider: str | None = None
    timestamp: int | None = None
    cache_write_1h: int = 0
    """The part of `tokens.cache_write` that was kept for an hour, which costs more."""
    tier: str | None = None
    """The speed that it was served at, if not the standard one: `fast`, `priority`, `flex` or `batch`, say."""
    region: str | None = None
    """Where it had to be processed, such as `us`, if not anywhere."""
    searches: int = 0
    """The web searches that the provider ran for it, each of which has a fee."""
    logged_cost: float | None = None
    """What the agent says that its tokens cost, in dollars. It is used only where the model has no listed price."""
    companion: str | None = None
    """The file that it came from, if not the session's own. An agent's clean-up may remove that one first."""
    started_at: int | None = None
    ended_at: int | None = None
    """When its last attempt was sent, and when the answer was whole, where the log shows."""
    is_start_inferred: bool = False
    """Whether `started_at` is only the time of the record that it answers."""
    step_id: str | None = None
    """The reply that it wrote, where only their times link them, and so `Step.request` does not."""
    subagent: str | None = None
    """The `Subagent.id` that made it, if not the main agent."""
    is_aside: bool = False
    """Set by the index, if it is no step's and no sub-agent's. It may then be the sum of many requests."""


class RequestFailure(Struct, kw_only=True, gc=False):
    """A model request that failed once or more. All its attempts are one record."""

    text: str
    """The last error, with the provider's type or code where the log has one."""
    timestamp: int | None = None
    status: int | None = None
    model: str | None = None
    retries: int = 0
    """The attempts after the first. One that was only announced does not count."""
    recovered: bool = False
    """Whether a retry was answered."""
    step_id: str | None = None
    """The step that shows it, or else the last before it. That step may have been rewound since."""
    subagent: str | None = None


class PlanLimit(Struct, kw_only=True, rename="camel", gc=False):
    """How much of one window of a subscription was used, as the agent last logged it."""

    name: str
    """Tells the windows of one account apart, and is the same in every session."""
    timestamp: int
    used_percent: float
    window_minutes: int | None = None
    resets_at: int | None = None
    plan: str | None = None


class Subagent(Struct, kw_only=True):
    id: str
    parent_call_id: str | None = None
    task: str = ""
    calls: list[ToolCall] = []


class FindingChanges(Struct, frozen=True):
    """How the findings of a redacted session differ from those of the original."""

    hidden: list[Finding]
    """The original's findings that can no longer be detected."""
    false_ids: list[str]
    """The ids of the findings that only the masks cause."""


class Session(Struct, kw_only=True):
    """The library keeps these as JSON, so a field can be added, with a default, but never renamed."""

    agent: str
    native_id: str
    path: str
    title: str = ""
    project: str | None = None
    parent_id: str | None = None
    copy_of: str | None = None
    """The id of the session that this was imported from, until it has turns of its own."""
    listing: Listing = Listing.LISTED
    automated: bool = False
    """Started by a schedule rather than a person."""
    is_over: bool = False
    """Whether its source knows that nothing more will come."""
    created_at: int | None = None
    updated_at: int | None = None
    steps: list[Step] = []
    """The main agent's visible conversation."""
    copied_steps: int = 0
    """How many leading steps a fork copied from its parent."""
    is_within_parent: bool = False
    """Whether its parent's session holds its calls too."""
    hidden_calls: list[ToolCall] = []
    """Calls that ran, but were rewound or compacted out of the conversation."""
    subagents: list[Subagent] = []
    usage: list[Usage] = []
    """Everything spent, hidden runs and sub-agents included."""
    failures: list[RequestFailure] = []
    plan_limits: list[PlanLimit] = []
    warnings: list[Words] = []
    """What could not be read."""
    finding_changes: FindingChanges | None = None
    """It is set only in the library's redacted copy, so that the copy is graded as the log was."""

    @property
    def id(self) -> str:
        return session_id(self.agent, self.native_id)

    @property
    def calls(self) -> list[ToolCall]:
        return [call for step in self.steps for call in step.calls]

    @property
    def messages(self) -> list[Step]:
        return [step for step in self.steps if step.kind in _MESSAGE_KINDS]

    @property
    def own_failures(self) -> list[RequestFailure]:
        """Without those that a fork copied."""
        copied = {step.id for step in self.steps[: self.copied_steps]}
        return [failure for failure in self.failures if failure.step_id not in copied]

    def steps_of(self, kind: StepKind) -> list[Step]:
        return [step for step in self.steps if step.kind is kind]

    @property
    def has_agent_activity(self) -> bool:
        return any(step.text.strip() or step.calls for step in self.steps_of(StepKind.REPLY))

    @property
    def is_mid_turn(self) -> bool:
        """Whether the log ends with the agent still to answer."""
        if self.is_over:
            return False
        turns = (StepKind.PROMPT, StepKind.REPLY, StepKind.INTERRUPT)
        last = next((step for step in reversed(self.steps) if step.kind in turns), None)
        if last is None or last.kind is not StepKind.REPLY:
            return last is not None and last.kind is StepKind.PROMPT
        if any(call.ends_turn for call in last.calls):
            return False
        return any(call.status is not CallStatus.REFUSED for call in last.calls) or not (last.text or last.calls)

    @property
    def span(self) -> tuple[int, int] | None:
        """The first and last message times. Clocks can run backwards, so these are the extremes."""
        times = [step.timestamp for step in self.messages if step.timestamp is not None]
        return (min(times), max(times)) if times else None

    def inheriting(self, requests: Collection[str]) -> "Session":
        """This session as a fork, whose parent paid for `requests`."""
        if not requests:
            return self
        copied = max((n for n, step in enumerate(self.steps, 1) if step.request in requests), default=0)
        usage = [record for record in self.usage if record.request not in requests]
        return structs.replace(self, copied_steps=max(copied, self.copied_steps), usage=usage)

    def own_part(self) -> "Session":
        """What is graded: a fork's own turns, or the copied history until it has some."""
        if not self.copied_steps:
            return self
        own = structs.replace(self, steps=self.steps[self.copied_steps :], copied_steps=0)
        return own if own.has_agent_activity else self


def session_id(agent: str, native_id: str) -> str:
    return f"{agent}:{native_id}"
