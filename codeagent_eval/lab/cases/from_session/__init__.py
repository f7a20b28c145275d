"""Drafts a case from a session's log alone. The project on disk has moved on, so it is never read."""
