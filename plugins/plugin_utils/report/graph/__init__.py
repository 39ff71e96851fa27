"""The graph as a picture: `picture.py` decides what is in it, and one file writes each format."""
