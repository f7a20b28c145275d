"""Reads the files that agents take their instructions from, and adds or removes one line in them."""
