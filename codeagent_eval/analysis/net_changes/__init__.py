"""Works out, from the log alone, what a session changed and what it did with git."""
