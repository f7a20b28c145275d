"""The session list, and what narrows it."""
