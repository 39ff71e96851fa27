"""What role `kubernetes` does on a node: standard library only, Python 3.8 and later."""
