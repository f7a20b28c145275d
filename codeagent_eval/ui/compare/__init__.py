"""Implements the Compare page, which compares two sessions or has a judge compare candidate solutions."""
