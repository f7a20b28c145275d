"""Runs cases that start from a commit of a repository, in a copy that can borrow installed dependencies."""
