"""Gemini CLI's chat recordings: one JSON object, or a JSON Lines journal."""
