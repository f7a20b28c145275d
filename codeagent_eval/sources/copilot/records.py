"""Defines the parts of Copilot CLI's events that are read. Its package defines them in `session-events.schema.json`."""

from typing import Any

import msgspec
from msgspec import Struct

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.sources.values import count

FORMAT_VERSION = 1
_READ = """
    abort assistant.message assistant.reasoning assistant.turn_start hook.end permission.completed
    permission.requested session.compaction_complete session.compaction_start session.context_changed session.error
    session.info session.model_change session.resume session.shutdown session.start session.usage_record
    subagent.started system.message system.notification tool.execution_complete tool.execution_start
    tool.user_requested user.message
"""
_IGNORED = """
    assistant.fusion_phase_completed assistant.fusion_phase_failed assistant.intent assistant.turn_end
    external_tool.requested hook.start human_response.recorded mcp.oauth_recovery_completed
    permission.assentDetected permission.carriedForward permission.contextualAuthorization
    permission.messageAuthorization permission.messageAuthorizationDegraded permission.messageAuthorizationRead
    session.auto_mode_resolved session.autopilot_objective_changed session.binary_asset session.canvas.recorded
    session.canvas.removed session.completion_receipt session.context_cleared session.fusion_change_checkpoint
    session.fusion_commit_started session.fusion_completed session.fusion_handoff session.fusion_resolved
    session.fusion_route_failed session.handoff session.idle session.import_legacy session.mode_changed
    session.mode_notice_delivered session.model_deselected session.permission_recovery session.permissions_changed
    session.plan_changed session.remote_steerable_changed session.request_body_compression_disabled
    session.schedule_cancelled session.schedule_created session.schedule_rearmed session.session_limits_changed
    session.task_complete session.title_changed session.truncation session.usage_checkpoint session.usage_info
    session.warning session.workspace_file_changed skill.context_delivered skill.context_delivered_ref skill.invoked
    skill.invoked_ref subagent.completed subagent.configured subagent.deselected subagent.failed subagent.selected
    tool_search.activated
"""
# The schema leaves out the events that trace a request, which are logged for side questions and other small jobs.
TRACED_REQUEST = "model.model_call_success"
_IGNORED_TRACES = """
    model.message model.messages_snapshot model.model_call_failure model.model_call_started model.response
    model.tool_execution model.turn_ended model.turn_failed model.turn_retry model.turn_started
"""
READ_TYPES = frozenset([*_READ.split(), TRACED_REQUEST])
IGNORED_TYPES = frozenset([*_IGNORED.split(), *_IGNORED_TRACES.split()])


class Counts(Struct, rename="camel", gc=False):
    """Holds the tokens of a request, or a sum of them. The input includes the cache, and the output the reasoning."""

    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_tokens: Any = None
    cache_write_tokens: Any = None
    model: str | None = None
    duration: Any = None
    initiator: str | None = None
    interaction_type: str | None = None
    request_count: Any = None
    api_call_id: str | None = None

    @property
    def tokens(self) -> Tokens:
        read = count(self.cache_read_tokens)
        written = count(self.cache_write_tokens)
        return Tokens(max(0, count(self.input_tokens) - read - written), count(self.output_tokens), read, written)

    @property
    def is_compaction(self) -> bool:
        return self.initiator == "compaction" or self.interaction_type == "conversation-compaction"


class CacheCounts(Struct):
    cached_tokens: Any = None
    cache_creation_tokens: Any = None
    cache_write_tokens: Any = None


class ResponseUsage(Struct):
    """Holds the tokens of a traced request, as a chat completion gives them."""

    prompt_tokens: Any = None
    completion_tokens: Any = None
    prompt_tokens_details: CacheCounts | None = None


class ModelCall(Struct):
    model: str | None = None
    api_id: str | None = None


class RequestCount(Struct, frozen=True):
    count: Any = None


class ModelSum(Struct):
    usage: Counts
    requests: RequestCount = RequestCount()


class Context(Struct, rename="camel"):
    cwd: str | None = None
    branch: str | None = None
    head_commit: str | None = None


class ToolRequest(Struct, rename="camel", gc=False):
    tool_call_id: str
    name: str = "unknown"
    arguments: Any = None
    mcp_server_name: str | None = None


class Result(Struct, gc=False):
    """Holds the output of a call, or the kind of answer that a request for permission got."""

    content: str | None = None
    kind: str | None = None


class PermissionRequest(Struct, rename="camel", gc=False):
    tool_call_id: str | None = None


class Error(Struct, gc=False):
    message: str | None = None
    code: str | None = None


class ShellState(Struct, rename="camel", gc=False):
    shell_id: Any = None
    exit_code: int | None = None


class Data(Struct, rename="camel", gc=False):
    """Holds the fields of every type of event that is read."""

    # The session and its folder.
    session_id: str | None = None
    version: Any = None
    selected_model: str | None = None
    new_model: str | None = None
    context: Context | None = None
    cwd: str | None = None
    branch: str | None = None
    # Messages.
    content: str | None = None
    transformed_content: str | None = None
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    model: str | None = None
    reasoning_text: str | None = None
    phase: str | None = None
    api_call_id: str | None = None
    tool_requests: list[ToolRequest] | None = None
    # Calls, hooks and permissions.
    tool_call_id: str | None = None
    parent_tool_call_id: str | None = None
    tool_name: str | None = None
    mcp_server_name: str | None = None
    arguments: Any = None
    success: bool | None = None
    result: Result | None = None
    error: Error | str | None = None
    shell_execution: ShellState | None = None
    kind: ShellState | str | None = None
    request_id: str | None = None
    permission_request: PermissionRequest | None = None
    decision_source: str | None = None
    hook_type: str | None = None
    output: Any = None
    # Errors and notices.
    message: str | None = None
    error_type: str | None = None
    status_code: Any = None
    info_type: str | None = None
    reason: str | None = None
    # Tokens.
    output_tokens: Any = None
    usage: Counts | None = None
    compaction_tokens_used: Counts | None = None
    response_usage: ResponseUsage | None = None
    model_call: ModelCall | None = None
    model_metrics: dict[str, ModelSum] | None = None


class Event(Struct, rename="camel", gc=False):
    type: str
    data: Data
    id: str = ""
    timestamp: Any = None
    agent_id: str | None = None


EVENT = msgspec.json.Decoder(Event)
