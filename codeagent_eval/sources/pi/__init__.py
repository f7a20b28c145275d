"""Reads the sessions of the Pi coding agent, each of which is a JSON Lines file whose entries form a tree."""
