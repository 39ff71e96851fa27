"""Nova: servers and what goes with them."""
