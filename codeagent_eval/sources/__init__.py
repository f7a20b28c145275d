"""One reader for each agent's format. Agents' files are only read, but for Code Agent's opt-in write-back."""
