"""Lists, shows, edits and runs agent test cases in the Lab page."""
