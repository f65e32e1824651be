CREATE TABLE IF NOT EXISTS footfall_private.starting_values $on_cluster (
    site String,
    pageviews UInt64,
    visitors UInt64,
    pages Map(String, UInt64),
    version UInt64
)
ENGINE = ${replicated}ReplacingMergeTree(version)
ORDER BY site
SETTINGS $durable
COMMENT 'What public counters showed before Footfall. One row a site, so an import replaces the last at once.';

-- A session lasts 30 days from its latest version, which is a time in nanoseconds.
ALTER TABLE footfall_private.records $on_cluster
MODIFY TTL toDateTime(intDiv(version, 1000000000), 'UTC') + INTERVAL 31 DAY DELETE WHERE kind = 'session';
