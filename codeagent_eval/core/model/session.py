"""Defines `Session`, which every reader produces. Times are Unix milliseconds, and `None` means "not recorded"."""

from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.text.patches import PlacedHunk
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
        return self in _DENIED


_DENIED = frozenset((CallStatus.REFUSED, CallStatus.BLOCKED))


class StepKind(StrEnum):
    PROMPT = "prompt"
    REPLY = "reply"
    COMMAND = "command"
    INTERRUPT = "interrupt"
    COMPACTION = "compaction"
    ERROR = "error"
    HARNESS = "harness"
    """This is a message to the agent that no person typed, such as a notification or a hook's feedback."""


_MESSAGE_KINDS = (StepKind.PROMPT, StepKind.REPLY)


class Listing(StrEnum):
    """Says how the agent itself files a session. Only `LISTED` ones are in the default list."""

    LISTED = "listed"
    ARCHIVED = "archived"
    SUBAGENT = "subagent"
    EMPTY = "empty"
    """It holds only commands that never reached a model, such as `/usage`."""
    DELETED = "deleted"


class Replacement(Struct, frozen=True):
    """Describes one edit of a file, in which `old` is replaced by `new`."""

    old: str
    new: str
    everywhere: bool = False


class FileReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds what the agent's harness logged of a call's effect on one file, which may be more than the call says."""

    path: str
    before: str | None = None
    """This is the file's whole text before the call, if it is logged."""
    after: str | None = None
    """This is its whole text afterwards. A report has either this or `hunks`."""
    hunks: tuple[PlacedHunk, ...] = ()
    existed: bool | None = None
    is_deleted: bool = False
    moved_to: str | None = None

    def with_texts(self, convert: Callable[[str], str]) -> "FileReport":
        """Returns a copy in which every text from the file is converted."""
        return structs.replace(
            self,
            before=self.before and convert(self.before),
            after=self.after and convert(self.after),
            hunks=tuple(PlacedHunk(hunk.start, convert(hunk.old), convert(hunk.new)) for hunk in self.hunks),
        )


class ToolCall(Struct, kw_only=True, gc=False):
    """Holds one call of a tool with its result, in terms that are the same for every agent."""

    id: str
    name: str
    kind: ToolKind
    arguments: dict[str, Any] = {}
    command: str | None = None
    paths: tuple[str, ...] = ()
    content: str | None = None
    """This is what a write puts in the file. It is the whole file, unless `appends` is true."""
    appends: bool = False
    replacements: tuple[Replacement, ...] = ()
    status: CallStatus = CallStatus.UNKNOWN
    output: str = ""
    started_at: int | None = None
    duration_ms: int | None = None
    ends_turn: bool = False
    """It is true if the call hands the work, or a question, to the user, so that no reply need follow."""
    reports: tuple[FileReport, ...] = ()
    """This and the fields below may be read only with `detail`."""
    folder: str | None = None
    """This is the agent's working folder at the time, where the log records it beside the call."""
    branch: str | None = None
    is_undone: bool = False
    """It is true if the call was rewound, and its changes to files with it."""

    @property
    def has_ended(self) -> bool:
        """Tells whether the call has a result. Some logs hold its output without saying whether it worked."""
        return bool(self.output) or self.status is not CallStatus.UNKNOWN

    @property
    def target(self) -> str:
        """Returns what the call acts on, for one-line descriptions."""
        if self.command or self.paths:
            return self.command or self.paths[0]
        return next((value for value in self.arguments.values() if isinstance(value, str)), "")


class Step(Struct, kw_only=True, gc=False):
    """Holds a prompt, one model reply with the calls that it made, or something that happened between them."""

    id: str
    kind: StepKind
    timestamp: int | None = None
    text: str = ""
    thinking: str = ""
    calls: list[ToolCall] = []
    request: str | None = None
    """This is the `Usage.request` that paid for the step, where the source links them."""
    started_at: int | None = None
    ended_at: int | None = None
    """The start and end mean what they do in `Usage`, which a reply may lack.

    `timestamp` lies anywhere between the two, depending on the source.
    """


class Tokens(Struct, frozen=True, rename="camel", gc=False):
    """Counts tokens in four categories that do not overlap."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @classmethod
    def sum(cls, parts: Iterable["Tokens"]) -> "Tokens":
        return cls(*map(sum, zip(*map(structs.astuple, parts), strict=True)))


class Usage(Struct, kw_only=True, gc=False):
    """Records what one model request spent."""

    request: str
    """This id is the same in every file that holds a copy of the request, and unique among all sessions."""
    tokens: Tokens
    model: str | None = None
    provider: str | None = None
    timestamp: int | None = None
    cache_write_1h: int = 0
    """This is the part of `tokens.cache_write` that was kept for an hour, which costs more."""
    tier: str | None = None
    """This is the service tier, such as `fast`, `priority`, `flex` or `batch`, if it is not the standard one."""
    region: str | None = None
    """This is where the request had to be processed, such as `us`, if that was restricted."""
    searches: int = 0
    """This counts the web searches that the provider ran for it, each of which has a fee."""
    logged_cost: float | None = None
    """This is what the agent says that the tokens cost, in dollars.

    It is used only where the model has no listed price.
    """
    companion: str | None = None
    """This is the file that it came from, if not the session's own. An agent's clean-up may remove that file first."""
    started_at: int | None = None
    """This is when its last attempt was sent, if the log shows that."""
    ended_at: int | None = None
    """This is when the answer was complete, if the log shows that."""
    is_start_inferred: bool = False
    """It is true if `started_at` is only the time of the record that the request answers."""
    step_id: str | None = None
    """This is the reply that it wrote, where only their times link them and so `Step.request` is not set."""
    subagent: str | None = None
    """This is the `Subagent.id` that made it, if the main agent did not."""
    is_aside: bool = False
    """The index sets this if the usage belongs to no step or sub-agent. It may then be the sum of many requests."""


class RequestFailure(Struct, kw_only=True, gc=False):
    """Records a model request that failed once or more. All its attempts are one record."""

    text: str
    """This is the last error, with the provider's type or code where the log has one."""
    timestamp: int | None = None
    status: int | None = None
    model: str | None = None
    retries: int = 0
    """This counts the attempts after the first. One that was only announced does not count."""
    recovered: bool = False
    """It is true if a retry was answered."""
    step_id: str | None = None
    """This is the step that shows it, or else the last one before it. That step may have been rewound since."""
    subagent: str | None = None


class PlanLimit(Struct, kw_only=True, rename="camel", gc=False):
    """Says how much of one usage window of a subscription was used, as the agent last logged it."""

    name: str
    """It tells the windows of one account apart, and is the same in every session."""
    timestamp: int
    used_percent: float
    window_minutes: int | None = None
    resets_at: int | None = None
    plan: str | None = None


class Subagent(Struct, kw_only=True):
    """Holds the task and the tool calls of an agent to which the main agent delegated work."""

    id: str
    parent_call_id: str | None = None
    task: str = ""
    calls: list[ToolCall] = []


class FindingChanges(Struct, frozen=True):
    """Records how the findings of a redacted session differ from those of the original."""

    hidden: list[Finding]
    """These are the original's findings that can no longer be detected."""
    false_ids: list[str]
    """These are the ids of the findings that only the masks cause."""


class Session(Struct, kw_only=True):
    """Holds one conversation with a coding agent: its steps, its tool calls and what it spent.

    Each reader turns its agent's log into this type, which analysis, grading and the window then work on. The library
    keeps sessions as JSON, so a field can be added, with a default, but never renamed.
    """

    agent: str
    native_id: str
    path: str
    title: str = ""
    project: str | None = None
    parent_id: str | None = None
    copy_of: str | None = None
    """This is the id of the session that it was imported from, until it has turns of its own."""
    listing: Listing = Listing.LISTED
    automated: bool = False
    """It is true if a schedule started it, and not a person."""
    is_over: bool = False
    """It is true if the source knows that nothing more will come."""
    is_turn_open: bool | None = None
    """It tells whether more will follow the last reply, as after a remark between two calls, if the log says so."""
    awaits_permission_at: int | None = None
    """If the log has not grown by this time, the agent is waiting for permission to run a call."""
    created_at: int | None = None
    updated_at: int | None = None
    steps: list[Step] = []
    """These are the main agent's visible conversation."""
    copied_steps: int = 0
    """This counts the first steps that a fork copied from its parent."""
    is_within_parent: bool = False
    """It is true if its parent's session holds its calls too."""
    hidden_calls: list[ToolCall] = []
    """These calls ran, but were rewound or compacted out of the conversation."""
    subagents: list[Subagent] = []
    usage: list[Usage] = []
    """It covers everything that was spent, including by rewound turns and sub-agents."""
    lacks_results: bool = False
    """It is true if the log's format holds no results, so that a call without one may well have ended."""
    lacks_tokens: bool = False
    """It is true if the log shows requests whose tokens it leaves out, wholly or in part."""
    failures: list[RequestFailure] = []
    plan_limits: list[PlanLimit] = []
    warnings: list[Words] = []
    """These say what could not be read."""
    instructions: str = ""
    """These are the project's instructions, such as `AGENTS.md`, where the harness wrote them into the log."""
    finding_changes: FindingChanges | None = None
    """It is set only in the library's redacted copy, so that the copy is graded as the log was."""
    branch: str | None = None
    """This is the last git branch that the harness logged. It and the fields below may be read only with `detail`."""
    start_commit: str | None = None
    pull_requests: list[str] = []
    """These are the addresses of the pull requests that the harness linked to the session."""
    relayed_subagents: list[Subagent] = []
    """These left no log, but the main one repeats their calls. They count towards the session's changes only."""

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
        """Returns the failures, without those that a fork copied."""
        copied = {step.id for step in self.steps[: self.copied_steps]}
        return [failure for failure in self.failures if failure.step_id not in copied]

    def steps_of(self, kind: StepKind) -> list[Step]:
        return [step for step in self.steps if step.kind is kind]

    @property
    def has_agent_activity(self) -> bool:
        return any(step.kind is StepKind.REPLY and (step.calls or step.text.strip()) for step in self.steps)

    @property
    def is_mid_turn(self) -> bool:
        """Tells whether the log ends with the agent still to answer."""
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
        """Returns the earliest and latest message times, which are not the first and last if a clock ran backwards."""
        times = [step.timestamp for step in self.messages if step.timestamp is not None]
        return (min(times), max(times)) if times else None

    def inheriting(self, requests: Collection[str]) -> "Session":
        """Returns this session as a fork whose parent paid for `requests`."""
        if not requests:
            return self
        copied = max((n for n, step in enumerate(self.steps, 1) if step.request in requests), default=0)
        usage = [record for record in self.usage if record.request not in requests]
        return structs.replace(self, copied_steps=max(copied, self.copied_steps), usage=usage)

    def own_part(self) -> "Session":
        """Returns the part that is graded: a fork's own turns, or the copied history until it has some."""
        if not self.copied_steps:
            return self
        own = structs.replace(self, steps=self.steps[self.copied_steps :], copied_steps=0)
        return own if own.has_agent_activity else self


def session_id(agent: str, native_id: str) -> str:
    return f"{agent}:{native_id}"
