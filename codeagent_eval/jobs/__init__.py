"""Runs work that can be cancelled, in child processes or on a durable queue."""
