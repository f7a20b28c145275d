"""Each module finds one family of findings. docs/reference/rules.md states their rules."""
