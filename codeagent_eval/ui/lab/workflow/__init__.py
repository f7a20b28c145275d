"""Shows and starts runs of the workflow benchmark."""
