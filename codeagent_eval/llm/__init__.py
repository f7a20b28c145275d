"""The only door to litellm, and the keys that open it."""
