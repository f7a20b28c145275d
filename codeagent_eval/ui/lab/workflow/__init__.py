"""The workflow benchmark's views."""
