-- Rows say which insert stored them, so that a loader in doubt can look at what was stored.
ALTER TABLE footfall.hits $on_cluster
ADD COLUMN IF NOT EXISTS stream LowCardinality(String) MATERIALIZED '' COMMENT 'For the loader: the stream that it came from',
ADD COLUMN IF NOT EXISTS stream_position UInt64 MATERIALIZED 0 COMMENT 'For the loader: how far its insert reached in that stream' CODEC(Delta, ZSTD),
ADD COLUMN IF NOT EXISTS summarized_apart Bool MATERIALIZED false COMMENT 'For the loader: whether another insert added it to the summaries';

ALTER TABLE footfall.summaries $on_cluster
ADD COLUMN IF NOT EXISTS stream_position SimpleAggregateFunction(max, UInt64) COMMENT 'For the loader, on rows with no site: how far the stream named by value is summarized';

-- A merge does not see how large distinct counts are: up to 400 KB a row.
ALTER TABLE footfall.summaries $on_cluster MODIFY SETTING merge_max_block_size = 256;

ALTER TABLE footfall.refusals $on_cluster
ADD COLUMN IF NOT EXISTS stream_positions SimpleAggregateFunction(maxMap, Map(String, UInt64)) MATERIALIZED map() COMMENT 'For the loader: how far each stream is counted';

CREATE TABLE IF NOT EXISTS footfall_private.summary_input $on_cluster AS footfall.hits
ENGINE = Null
COMMENT 'Takes hits that are to be summarized and not stored. It needs every column of footfall.hits.';

ALTER TABLE footfall_private.summary_input $on_cluster
ADD COLUMN IF NOT EXISTS summarized_months Array(UInt32) COMMENT 'The months whose summaries have the hit already';

-- Each batch reads the latest ten minutes of them, and they hardly compress.
ALTER TABLE footfall_private.receipts $on_cluster MODIFY COLUMN receipt CODEC(NONE);

CREATE TABLE IF NOT EXISTS footfall_private.open_visits $on_cluster (
    site LowCardinality(String),
    lane LowCardinality(String),
    key UInt64 COMMENT 'The visitor of its latest hit, who is not its first after midnight without an id' CODEC(NONE),
    visitor UInt64,
    start UInt32 CODEC(T64, LZ4),
    last UInt32 CODEC(Delta, LZ4),
    id UInt64,
    version UInt64 CODEC(T64, LZ4),
    state String,
    batch LowCardinality(String),
    expires Date,
    INDEX keys key TYPE bloom_filter(0.01),
    INDEX starts start TYPE minmax
)
ENGINE = ${replicated}MergeTree
PARTITION BY expires
ORDER BY (lane, last)
TTL expires
SETTINGS ttl_only_drop_parts = 1, max_bytes_to_merge_at_max_space_in_pool = 16777216, $durable
COMMENT 'Each visit as each batch left it, so that any loader can continue it.';
