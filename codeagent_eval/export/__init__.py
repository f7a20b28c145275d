"""Reports of a result."""
