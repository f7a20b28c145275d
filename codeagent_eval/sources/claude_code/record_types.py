"""Lists the types of record that Claude Code writes, up to version 2.1. Any other type is counted and shown."""

_READ = "user assistant system attachment progress summary custom-title ai-title cost-state worktree-state pr-link"
_SETTINGS_AND_LABELS = """
    mode permission-mode memory-mode dev-mods isolation-latch atis-latch agent-name agent-color agent-setting tag
    tools-used
"""
_BOOKKEEPING = """
    file-history-snapshot file-history-delta attribution-snapshot queue-operation last-prompt history-suppression
    content-replacement marble-origami-commit marble-origami-snapshot speculation-accept task-summary
    api-request api-request-shape api-request-blob api-request-route api_system call-started ended-by-model
"""
_LINKS = """
    bridge-session frame-link continued-in relocated fork-context-ref observer-ref artifact-comment-monitor
    artifact-autoreact-ledger
"""
KNOWN_TYPES = frozenset(f"{_READ} {_SETTINGS_AND_LABELS} {_BOOKKEEPING} {_LINKS}".split())
