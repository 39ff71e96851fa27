"""What role `kubernetes` decides on the controller, before it changes any host."""
