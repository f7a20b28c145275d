"""Uses the coding agent that the user has installed, Claude Code or Codex, as a model with no tools."""
