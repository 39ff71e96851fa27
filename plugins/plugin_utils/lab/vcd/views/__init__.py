"""The XML that describes the cloud's objects."""
