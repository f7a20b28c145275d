"""Widgets that more than one page uses, and that know the app's data."""
