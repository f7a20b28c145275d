"""Translates, formats, cleans and parses text, and reads and writes text files."""
