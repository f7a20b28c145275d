"""Reads Cline: the sessions of its CLI and SDK, and the task folders of its extension and its older CLI."""
