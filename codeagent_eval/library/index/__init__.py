"""Keeps the index in step with the sources. `refresh` is the way in."""
