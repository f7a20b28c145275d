"""Reads Claude Code's JSON Lines transcripts."""
