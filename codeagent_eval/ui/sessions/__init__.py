"""Implements the Sessions page, with its list, evaluation panel, transcript and trace."""
