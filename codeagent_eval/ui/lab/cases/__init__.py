"""Agent test cases in the Lab page."""
