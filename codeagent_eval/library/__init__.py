"""The index of sessions, their search and saved results, and a session laid out as a transcript or a trace."""
