ALTER TABLE footfall.hits $on_cluster
ADD COLUMN IF NOT EXISTS page_seconds Int32 DEFAULT seconds COMMENT 'Seconds for which previous_page was visible; negative where a leave corrects a guess' CODEC(T64, ZSTD) AFTER seconds;

ALTER TABLE footfall_private.summary_input $on_cluster
ADD COLUMN IF NOT EXISTS page_seconds Int32 DEFAULT seconds COMMENT 'Seconds for which previous_page was visible; negative where a leave corrects a guess' CODEC(T64, ZSTD) AFTER seconds;

ALTER TABLE footfall.hits $on_cluster
ADD INDEX IF NOT EXISTS users user_id TYPE bloom_filter(0.001),
COMMENT COLUMN type 'pageview, event, order, leave, impression, click or call; struck for an order that was struck',
COMMENT COLUMN visitor 'A keyed hash that stands for one visitor; 0 on calls, and where a back end named nobody',
COMMENT COLUMN seconds 'Seconds that this hit adds to the visit',
COMMENT COLUMN previous_page 'The path of the visit''s latest page view before this hit; on a leave, its own',
COMMENT COLUMN ip_hash 'A hash of the whole address under the day''s key, for counting; 0 for none';

ALTER TABLE footfall_private.receipts $on_cluster ADD COLUMN IF NOT EXISTS sender UInt32 CODEC(LZ4);

CREATE TABLE IF NOT EXISTS footfall_private.orders $on_cluster (
    site LowCardinality(String),
    fingerprint UInt64,
    state LowCardinality(String) COMMENT 'page or back end, for who sent it; a further row says struck',
    batch LowCardinality(String)
)
ENGINE = ${replicated}MergeTree
ORDER BY fingerprint
SETTINGS index_granularity = 1024, $durable
COMMENT 'Hashes of the ids of loaded orders, by which each counts once.';

INSERT INTO footfall_private.orders
SELECT site, reinterpretAsUInt64(SHA256(concat(site, ' ', name))), 'page', ''
FROM footfall.hits WHERE type = 'order' AND name != '';
