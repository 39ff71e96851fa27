"""Turns state into hosts and groups, for the inventory plugin and the provision role alike."""
