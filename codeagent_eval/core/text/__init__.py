"""Translating, formatting and cleaning text, and reading and writing text files."""
