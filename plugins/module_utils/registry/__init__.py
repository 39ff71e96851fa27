"""What role `registry` does on its host."""
