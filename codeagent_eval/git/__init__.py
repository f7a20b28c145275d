"""Reads the user's repositories, and never writes to them."""
