"""Names the files and folders in Copilot CLI's home."""

SESSIONS_FOLDER = "session-state"
LOG_FILE = "events.jsonl"
WORKSPACE_FILE = "workspace.yaml"
DATABASE_FILE = "session-store.db"
