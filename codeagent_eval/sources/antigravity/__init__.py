"""Reads the sessions of Antigravity CLI."""
