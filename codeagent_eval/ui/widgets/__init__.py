"""Holds small building blocks that know nothing of sessions."""
