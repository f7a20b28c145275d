"""Implements the Transcript tab, which is imported and built when it is first opened."""
