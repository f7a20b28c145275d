"""Keeps the index of sessions, their search, their saved results and the copies of their transcripts."""
