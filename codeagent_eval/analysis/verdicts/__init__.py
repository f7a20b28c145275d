"""Gives each request a verdict, from what the person said next and what the checks showed."""
