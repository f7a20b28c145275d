"""Implements the evaluation panel, with one module for each of its sections."""
