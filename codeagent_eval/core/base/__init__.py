"""Errors, time, paths and the platform. Nothing here imports the rest of the app."""
