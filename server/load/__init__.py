"""Moves hits from the buffer into ClickHouse, each exactly once."""
