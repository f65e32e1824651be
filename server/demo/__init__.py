"""Made-up traffic for a Chinese news site: `footfall demo`, and the benchmarks' load."""
