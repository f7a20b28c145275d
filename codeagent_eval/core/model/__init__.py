"""Defines the typed data that every layer shares, and the event bus."""
