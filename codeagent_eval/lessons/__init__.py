"""Finds the mistakes that recur across a repository's sessions. It calls no model and reads no file."""
