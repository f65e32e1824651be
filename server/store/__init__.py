"""What ClickHouse holds: the schema, and the records that describe an install."""
