"""Reads the sessions of Kimi Code, and of the Kimi CLI that it replaced."""
