"""Provides the Lab's operations to the window and the command line. Any of them may block."""
