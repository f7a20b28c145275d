"""Holds the kinds of security finding, each beside its detector. docs/reference/rules.md states their rules."""
