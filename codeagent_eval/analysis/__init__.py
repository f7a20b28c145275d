"""Pure functions of a `Session`: no model, no files."""
