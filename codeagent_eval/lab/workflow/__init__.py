"""The workflow benchmark: simulated tools that fail at random, and plans that may be flawed."""
