"""The cascade of reviewer panel, single judge and rules."""
