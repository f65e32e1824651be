"""Footfall's speed, measured through the interfaces that users call. `make bench` prints it all."""
