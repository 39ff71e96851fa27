"""Working out the changes: moves, refresh, the difference for each instance, and their order."""
