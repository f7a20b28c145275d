"""Scores one answer to one problem: by its tests, a judge, patterns or a person."""
