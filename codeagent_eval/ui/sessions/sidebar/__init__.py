"""Implements the sidebar, which holds the session list with its search and filters."""
