"""The interface between the engine and clouds, and the providers that ship with the collection."""
