"""The Redis side: hits waiting to load, and the copy of the sites that collectors read."""
