"""Reads whole sessions on demand, for the panel, the judges, traces and reports."""
