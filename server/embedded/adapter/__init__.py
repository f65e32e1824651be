"""The process that owns the chdb engine and answers ClickHouse's HTTP interface for it."""
