"""Agent test cases (`case.json`). See docs/reference/cases.md."""
