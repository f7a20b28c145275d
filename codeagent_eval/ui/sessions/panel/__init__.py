"""The evaluation panel, one module for each of its sections."""
