"""Typed data, settings, prices, redaction and the event bus."""
