"""Describes the parts of Kimi Code's `wire.jsonl` and `state.json` that are read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.sources import jsonl

KNOWN_VERSIONS = ("1.0", "1.1", "1.2", "1.3", "1.4", "1.5")
_READ_TYPES = """
    metadata forked config.update profile.bind llm.request usage.record turn.prompt turn.cancel turn.ended
    context.append_message context.append_loop_event context.apply_compaction context.clear context.undo
    interaction.request interaction.resolved permission.record_approval_result subagent.spawned task.terminated
    file_history.tracked
"""
# A steer is logged again as a message once the model sees it, and each `agent.switched` has its `context.undo`.
_IGNORED_TYPES = """
    agent.input.cancelled agent.input.drained agent.input.notified agent.input.reminded agent.input.steered
    agent.input.submitted agent.message.appended agent.notifications.drained agent.queue.drained agent.switched
    agent.turn.ended agent.turn.started auto_review.ancestry_recorded auto_review.decision changeNotifier.snapshot
    context.undone context.update_token_count cron.add cron.cursor cron.delete environment.set_binding
    file_history.checkpoint full_compaction.begin full_compaction.cancel full_compaction.complete
    goal.clear goal.create goal.update interruptionReminder.recorded interruptionReminder.requested llm.tools_snapshot
    mcp.server_failed mcp.server_failure_resolved mcp.tools_discovered micro_compaction.apply permission.set_mode
    plan.revision plan_mode.cancel plan_mode.enter plan_mode.exit plugin.session_start prompt.aborted prompt.accepted
    prompt.completed prompt.steered runtime.set_binding staleGuard.cleared staleGuard.recorded subagent.cancelled
    subagent.completed subagent.failed subagent.started swarm_mode.enter swarm_mode.exit task.started
    task.waitDelivered token_counting.measured token_counting.rebased token_counting.truncated
    token_counting.turn_recorded tool_select.initialized tool_select.tools_changed tools.register_user_tool
    tools.reset_active_tools tools.set_active_tools tools.settled tools.unregister_user_tool tools.update_store
    tower_mode.enter tower_mode.exit turn.steer
"""
READ = frozenset(_READ_TYPES.split())
IGNORED = frozenset(_IGNORED_TYPES.split())


class Part(Struct):
    type: str = ""
    text: str = ""
    think: str = ""
    meta: dict[str, Any] | None = None


class Origin(Struct, rename="camel"):
    """Says who or what wrote a message of the user's role."""

    kind: str = "user"
    name: str | None = None
    trigger: str | None = None
    phase: str | None = None
    skill_name: str | None = None
    skill_args: str | None = None
    command_name: str | None = None
    command_args: str | None = None
    skill_activations: list[Any] = []


class Function(Struct):
    name: str = ""
    arguments: str | None = None


class MessageCall(Function):
    """Holds a call within a whole message. Version 1.0 nests its name and arguments in `function`."""

    id: str = ""
    function: Function | None = None


class Message(Struct, rename="camel"):
    role: str
    content: list[Part] | str = ""
    origin: Origin | None = None
    tool_calls: list[MessageCall] | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None


class Counts(Struct, rename="camel"):
    input_other: Any = None
    output: Any = None
    input_cache_read: Any = None
    input_cache_creation: Any = None
    source: str | None = None
    """It is `estimated` or `partial` if Kimi Code made up counts that the provider did not send."""


class Result(Struct, rename="camel"):
    """Holds a tool's result, or the answer to a request for approval."""

    output: list[Part] | str = ""
    is_error: bool | None = None
    duration_ms: Any = None
    decision: str | None = None


class Display(Struct):
    cwd: str | None = None


class Event(Struct, rename="camel"):
    """Holds one event of a step, which is one request to the model and the calls that it asks for."""

    type: str
    uuid: str = ""
    step_uuid: str = ""
    part: Part | None = None
    tool_call_id: str = ""
    call_index: Any = None
    name: str = ""
    args: Any = None
    display: Display | None = None
    result: Result | None = None
    usage: Counts | None = None
    finish_reason: str | None = None
    model: str | None = None
    llm_first_token_latency_ms: Any = None
    llm_stream_duration_ms: Any = None


class Error(Struct):
    code: Any = None
    message: str = ""
    details: Any = None


class Task(Struct, rename="camel"):
    task_id: str = ""
    status: str | None = None
    exit_code: Any = None


class Backup(Struct):
    key: str | None = None
    """It is `None` if the file did not exist, or was too large to copy."""
    oversize: bool | None = None


class Environment(Struct):
    cwd: str | None = None


class Record(Struct, rename="camel"):
    """Holds one line of a log. Which of the fields are set depends on its type."""

    type: str
    time: Any = None
    protocol_version: Any = msgspec.field(default=None, name="protocol_version")
    created_at: Any = msgspec.field(default=None, name="created_at")
    message: Message | None = None
    event: Event | None = None
    cwd: str | None = None
    environment_disclosure: Environment | None = None
    system_prompt: str | None = None
    model: str | None = None
    model_alias: str | None = None
    attempt: str | None = None
    usage: Counts | None = None
    usage_scope: str | None = None
    id: str | None = None
    kind: str | None = None
    tool_call_id: str | None = None
    result: Result | None = None
    target: str | None = None
    reason: str | None = None
    error: Error | None = None
    count: Any = None
    summary: Message | str | None = None
    subagent_id: str | None = None
    parent_tool_call_id: str | None = None
    info: Task | None = None
    output_tail: str | None = None
    path: str | None = None
    entry: Backup | None = None


class State(Struct, rename="camel"):
    id: str | None = None
    cwd: str | None = None
    work_dir: str | None = None
    title: str | None = None
    title_kind: str | None = None
    is_custom_title: bool | None = None
    custom_title: str | None = msgspec.field(default=None, name="custom_title")
    """This is the title in the older CLI's state file."""
    archived: bool | None = None
    custom: dict[str, Any] | None = None


STATE = msgspec.json.Decoder(State)
_RECORD = msgspec.json.Decoder(Record)


def read_records(path: Path, damage: jsonl.Damage) -> Iterator[tuple[int, Record]]:
    """Yields the records of the types that are read, with their line numbers, and counts those of unknown types."""
    for number, record in jsonl.records(path, _RECORD, READ, damage, ignored=IGNORED):
        if record.type in READ:
            yield number, record
        elif record.type not in IGNORED:
            damage.unknown(record.type)


def text_of(content: list[Part] | str) -> str:
    return content if isinstance(content, str) else "\n".join(part.text for part in content if part.text)
