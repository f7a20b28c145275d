"""Loads code suites, evaluators and files of answers from the files that users save."""
