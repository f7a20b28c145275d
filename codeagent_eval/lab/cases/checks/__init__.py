"""The `state_check` grader: a module for each family of checks, and `catalogue` for their names."""
