"""Compares candidate solutions: it asks a judge about them, and counts the answers."""
