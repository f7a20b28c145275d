"""Agent test cases (`case.json`). See docs/cases.md."""
