"""Prices model requests from price tables and the user's own prices."""
