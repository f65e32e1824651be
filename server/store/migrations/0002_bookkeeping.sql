CREATE TABLE IF NOT EXISTS footfall.refusals $on_cluster (
    site LowCardinality(String) COMMENT 'The site''s id; empty where the hit named no known site',
    day Date COMMENT 'The date in the site''s zone',
    reason LowCardinality(String) COMMENT 'Why the hits were refused or dropped',
    detail String COMMENT 'For wrong_host, the host',
    hits UInt64 COMMENT 'How many; add up the rows'
)
ENGINE = ${replicated}SummingMergeTree
ORDER BY (site, day, reason, detail)
SETTINGS $durable
COMMENT 'Hits that were not counted.';

CREATE TABLE IF NOT EXISTS footfall_private.receipts $on_cluster (
    site LowCardinality(String),
    minute UInt32 CODEC(Delta, ZSTD),
    receipt UInt64 CODEC(Delta, ZSTD),
    batch LowCardinality(String),
    expires Date
)
ENGINE = ${replicated}MergeTree
PARTITION BY expires
ORDER BY (minute, receipt)
TTL expires
SETTINGS ttl_only_drop_parts = 1, $durable
COMMENT 'Ids of loaded hits, by which one that is sent again is recognized.';

CREATE TABLE IF NOT EXISTS footfall_private.records $on_cluster (
    kind LowCardinality(String),
    id String,
    body String,
    version UInt64
)
ENGINE = ${replicated}ReplacingMergeTree(version)
ORDER BY (kind, id)
SETTINGS $durable
COMMENT 'Sites, accounts, sessions and tokens as JSON. An empty body marks a deletion.';
