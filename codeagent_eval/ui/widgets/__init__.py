"""Small building blocks with no knowledge of sessions."""
