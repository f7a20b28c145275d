"""Implements the Changes tab, which shows what a session changed and what became of it."""
