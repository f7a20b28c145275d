"""Implements the `state_check` grader. Each family of checks has a module, and `catalogue` lists their names."""
