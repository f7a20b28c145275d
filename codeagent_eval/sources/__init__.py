"""Holds one reader for each agent's format. Agents' files are only read, except by Code Agent's opt-in write-back."""
