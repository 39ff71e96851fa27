"""Carrying out a plan, and recording each result as soon as it is known."""
