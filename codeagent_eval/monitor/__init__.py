"""Computes totals over many sessions, the use of budgets, and alerts."""
