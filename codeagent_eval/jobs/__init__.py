"""Cancelling, and running work in other processes."""
