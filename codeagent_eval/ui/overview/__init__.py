"""Shows the Overview page: the figures of a period, and what to change."""
