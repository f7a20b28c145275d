"""Implements the Settings dialog, with one module for each tab."""
