"""A configuration joined with its providers' schemas: checked references, and the graph of its blocks."""
