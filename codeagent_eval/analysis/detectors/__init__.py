"""Holds the kinds of finding about the work, each beside its detector. docs/reference/rules.md states their rules."""
