"""Running models: which share a pass, where blocks run, and what is kept for next time."""
