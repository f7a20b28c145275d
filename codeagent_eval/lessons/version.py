"""Holds the version of the rules that find sightings. It is apart from them so that reading it imports nothing."""

SIGHTINGS_VERSION = 5
"""Raise this when a miner's `observe` changes, so that every session is read again."""
