"""Implements the Lab page."""
