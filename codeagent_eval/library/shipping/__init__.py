"""Keeps what the repositories say of each session's work, and brings it up to date when they move on."""
