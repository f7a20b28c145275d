"""The Sessions page: the list, the evaluation panel, the transcript and the trace."""
