"""The index of sessions, and the history of their results."""
