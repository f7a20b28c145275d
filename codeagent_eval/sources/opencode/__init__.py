"""Reads OpenCode's exports and its three generations of storage: the JSON tree, and the 1.x and 2.x tables."""
