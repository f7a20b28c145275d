"""Reads the sessions of the older Kimi CLI, which was written in Python and logged in another format."""
