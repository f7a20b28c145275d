"""Holds what the window is showing and doing, and the shell through which pages reach it."""
