"""Totals over many sessions, budgets and alerts."""
