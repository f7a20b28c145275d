"""A trace in the form that a window draws."""
