"""Implements the Trace tab, which shows a session's spans as a waterfall."""
