"""Reads the chats that VS Code keeps for GitHub Copilot."""
