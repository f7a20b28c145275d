"""Reads Qwen Code's chat recordings. It is a fork of Gemini CLI, whose message parts and edit results it has kept."""
