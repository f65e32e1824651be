"""Public view counters: lifetime totals that the loader copies from the daily summaries to Redis."""
