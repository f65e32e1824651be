"""Endpoints that turn requests into hits and buffer them."""
