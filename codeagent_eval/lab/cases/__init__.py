"""Implements test cases for agents (`case.json`). See docs/reference/cases.md."""
