"""Codex's rollouts, which its CLI, IDE extension and desktop app all write."""
