"""Holds the words for results and their parts, which the window, the terminal and reports share."""
