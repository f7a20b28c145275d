"""Decodes a task's chat, `ui_messages.json`, which is what the user saw, and groups it by model request."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.sources.cline.records import decoded
from codeagent_eval.sources.jsonl import Damage

_KNOWN_KINDS = (
    "task text reasoning user_feedback api_req_started api_req_finished api_req_failed api_req_retried error_retry "
    "deleted_api_reqs subagent_usage completion_result followup plan_mode_respond plan_mode_response "
    "act_mode_respond command command_output tool use_mcp_server browser_action_launch use_subagents "
    # The history repeats these, or they only serve the window.
    "error user_feedback_diff shell_integration_warning shell_integration_warning_with_suggestion browser_action "
    "browser_action_result mcp_server_request_started mcp_server_response mcp_notification diff_error info "
    "clineignore_error command_permission_denied checkpoint_created load_mcp_documentation generate_explanation "
    "task_progress hook hook_output hook_status hook_output_stream subagent conditional_rules_applied resume_task "
    "resume_completed_task mistake_limit_reached auto_approval_max_req_reached new_task condense summarize_task "
    "report_bug"
)
_KINDS = frozenset(_KNOWN_KINDS.split())


class Model(Struct, rename="camel", gc=False):
    model_id: str | None = None
    provider_id: str | None = None


class ChatItem(Struct, rename="camel", gc=False):
    ts: Any = None
    say: str | None = None
    ask: str | None = None
    text: str | None = None
    partial: bool | None = None
    model_info: Model | None = None
    conversation_history_index: int | None = None
    """This is the position of the history's last message when the item was added."""
    conversation_history_deleted_range: list[int] | None = None

    @property
    def kind(self) -> str:
        return self.say or self.ask or ""


class Request(Struct):
    """Holds the item that starts a model request, with everything up to the next one."""

    start: ChatItem
    items: list[ChatItem] = []
    reply_position: int | None = None
    """This is where its reply is in the history, unless that has been overwritten."""


_ITEM = msgspec.json.Decoder(ChatItem)


def group(raw_items: Iterable[Raw], damage: Damage) -> tuple[list[ChatItem], list[Request]]:
    """Returns the items from before the first request, and the requests."""
    opening: list[ChatItem] = []
    requests: list[Request] = []
    for raw in raw_items:
        item = decoded(bytes(raw), _ITEM)
        if item is None or item.kind not in _KINDS:
            damage.unknown(item.kind if item else "message")
        elif item.kind == "api_req_started":
            requests.append(Request(item))
        elif item.kind == "api_req_finished" and requests:
            requests[-1].start.text = item.text  # The earliest versions logged the tokens here.
        else:
            (requests[-1].items if requests else opening).append(item)
    return opening, requests


def place_replies(requests: list[Request], history_length: int) -> None:
    """Notes where each request's reply is in the history.

    Resuming a task drops an unanswered message from the history, so a later request may take an earlier one's place.
    """
    next_position = None
    for number, request in reversed(list(enumerate(requests))):
        last_message = request.start.conversation_history_index
        if last_message is not None:
            position = last_message + 2
        elif number == 0:
            position = 1
        else:
            # Versions before 2025 log no positions, and cut messages out after the first reply, so count from the end.
            last_reply = history_length if history_length % 2 else history_length - 1
            position = last_reply - 2 * (len(requests) - 1 - number)
            if position <= 1:
                continue
        if position > 0 and (next_position is None or position < next_position):
            request.reply_position = next_position = position
