"""Reads the sessions of Kimi Code."""
