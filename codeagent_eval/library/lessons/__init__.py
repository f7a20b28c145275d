"""Keeps each session's sightings in the library, and mines lessons from what is kept."""
