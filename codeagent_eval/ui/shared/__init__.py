"""Holds the widgets that know the app's data and that more than one page uses."""
