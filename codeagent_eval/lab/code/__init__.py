"""The first kind of suite: a problem, one answer, and evaluators that score it."""
