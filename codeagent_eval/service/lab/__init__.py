"""The Lab's operations. All may block."""
