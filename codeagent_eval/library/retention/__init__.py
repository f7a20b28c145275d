"""Decides what outlives a log: copies of transcripts, their redaction, and forgetting."""
