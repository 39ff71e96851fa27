"""What people and programs read: plans, errors, progress and graphs."""
