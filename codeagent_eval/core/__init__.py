"""Typed data and its wording, settings, prices, redaction, logging and the event bus."""
