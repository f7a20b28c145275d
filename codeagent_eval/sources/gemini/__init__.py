"""Reads Gemini CLI's chat recordings, each of which is one JSON object or a JSON Lines journal."""
