"""Footfall: self-hosted web analytics."""
