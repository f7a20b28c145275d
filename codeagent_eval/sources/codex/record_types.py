"""Lists the types of record that Codex writes, up to version 0.177. Any other type is counted and shown.

Each list is one of its enums, with the types that are read first and those that are ignored after them.
"""

_ROLLOUT_ITEMS = """
    session_meta turn_context token_usage_record compacted

    world_state dynamic_tools_updated inter_agent_communication inter_agent_communication_metadata realtime_item
    retained_context security_risk_score
"""
_RESPONSE_ITEMS = """
    message agent_message reasoning function_call custom_tool_call local_shell_call web_search_call
    function_call_output custom_tool_call_output local_shell_call_output

    tool_search_call tool_search_output image_generation_call ghost_snapshot compaction compaction_summary
    compaction_trigger context_compaction configuration_update additional_tools other
"""
_EVENTS = """
    user_message agent_reasoning token_count task_started turn_started task_complete turn_complete turn_aborted error
    stream_error exec_command_end patch_apply_end web_search_end item_completed thread_settings_applied
    thread_rolled_back thread_name_updated

    agent_reasoning_raw_content agent_reasoning_section_break agent_message_delta agent_message_content_delta
    agent_reasoning_delta reasoning_content_delta reasoning_raw_content_delta plan_delta plan_update item_started
    context_compacted entered_review_mode exited_review_mode undo_started undo_completed turn_diff background_event
    thread_goal_updated thread_queue_changed session_configured shutdown_complete warning deprecation_notice
    exec_command_begin exec_command_output_delta terminal_interaction patch_apply_begin patch_apply_updated
    mcp_tool_call_begin mcp_tool_call_end mcp_startup_update mcp_startup_complete web_search_begin view_image_tool_call
    image_generation_begin image_generation_end dynamic_tool_call_request dynamic_tool_call_response
    exec_approval_request apply_patch_approval_request request_permissions request_user_input elicitation_request
    elicitation_abandoned guardian_assessment guardian_warning hook_started hook_completed sub_agent_activity
    collab_agent_spawn_begin collab_agent_spawn_end collab_agent_interaction_begin collab_agent_interaction_end
    collab_waiting_begin collab_waiting_end collab_close_begin collab_close_end collab_resume_begin collab_resume_end
    model_reroute model_verification turn_moderation_metadata safety_buffering raw_response_item raw_response_completed
    auth_recovery_started auth_recovery_completed environment_connected environment_disconnected
    realtime_conversation_started realtime_conversation_realtime realtime_conversation_closed realtime_conversation_sdp
    realtime_conversation_list_voices_response
"""
_TURN_ITEMS = """
    UserMessage HookPrompt AgentMessage Reasoning CommandExecution FileChange McpToolCall WebSearch

    Plan FunctionCallOutput DynamicToolCall CollabAgentToolCall SubAgentActivity ImageView ImageGeneration Extension
    Sleep EnteredReviewMode ExitedReviewMode ContextCompaction
"""
KNOWN_TYPES = frozenset(f"{_ROLLOUT_ITEMS} {_RESPONSE_ITEMS} {_EVENTS} {_TURN_ITEMS}".split())
