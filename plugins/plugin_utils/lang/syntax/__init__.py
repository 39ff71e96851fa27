"""From source text to syntax trees."""
