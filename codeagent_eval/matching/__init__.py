"""Finds the commits that hold a session's work, by its content, and follows what became of it."""
