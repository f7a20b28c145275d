"""Grades sessions with a panel of reviewer models, a single judge model, or rules alone."""
