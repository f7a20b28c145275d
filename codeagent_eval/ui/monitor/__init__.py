"""Implements the Monitor page, which shows totals of cost, quality, time and errors across sessions."""
