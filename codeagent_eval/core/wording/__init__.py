"""Puts findings, results and errors into words, in the present language."""
