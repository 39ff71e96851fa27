"""Request handlers, a module per topic."""
