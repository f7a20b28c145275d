"""Reads and checks the fields of the files that describe suites, cases and workflows."""
