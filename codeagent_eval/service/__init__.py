"""Provides the operations that both the window and the command line call, and wires their parts together."""
