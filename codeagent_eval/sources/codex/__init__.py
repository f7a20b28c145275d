"""Reads Codex's rollouts, the logs that its CLI, IDE extension and desktop app all write."""
