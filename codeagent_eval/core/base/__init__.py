"""Provides errors, time, paths and facts about the platform. Nothing here imports the rest of the app."""
