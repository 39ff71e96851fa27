"""A local cloud to try and test against: API simulators, and containers as their machines."""
