"""The operations that the window and the command line both call, and their wiring."""
