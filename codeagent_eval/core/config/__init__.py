"""Holds the user's settings."""
