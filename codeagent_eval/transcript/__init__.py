"""Lays a session out for reading: its rows, their text, and the steps that findings point to."""
