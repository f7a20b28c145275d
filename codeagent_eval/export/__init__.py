"""Writes what leaves the app: reports of a result, ATIF, CSV and OTLP."""
