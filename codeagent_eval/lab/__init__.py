"""Tests models before they are trusted: one engine, one sandbox interface, and the kinds of suite."""
