"""Each module finds one family of findings. docs/findings.md states their rules."""
