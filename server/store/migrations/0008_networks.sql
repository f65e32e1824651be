ALTER TABLE footfall.hits $on_cluster
ADD COLUMN IF NOT EXISTS network LowCardinality(String) COMMENT 'data_center, or consumer for homes, offices and phones';
ALTER TABLE footfall_private.summary_input $on_cluster
ADD COLUMN IF NOT EXISTS network LowCardinality(String) COMMENT 'data_center, or consumer for homes, offices and phones';

-- Days that were summarized without networks get their figures under the empty value, in two steps.
-- First the distinct visitors. They are large, so they go a few rows at a time; a repeat changes no count.
INSERT INTO footfall.summaries (site, dimension, day, visitors)
SELECT site, 'network', day, visitors
FROM footfall.summaries
WHERE dimension = '' AND (site, day) NOT IN (
    SELECT site, day FROM footfall.summaries WHERE dimension = 'network' AND actions + impressions + clicks + calls > 0
)
SETTINGS max_threads = 1, max_insert_threads = 1, max_execution_time = 0, max_block_size = 128,
    min_insert_block_size_rows = 128, max_partitions_per_insert_block = 0, insert_deduplicate = 0;

-- Then the sums, which must go in once. They are small enough for one block, which is one part a month, and
-- the token drops a month that another node has stored meanwhile.
INSERT INTO footfall.summaries (
    site, dimension, day, actions, pageviews, events, event_millionths, orders, order_millionths, impressions, clicks,
    reads, calls, errors, visit_actions, entries, first_views, second_views, entry_seconds, entry_views, views,
    onward_views, page_seconds
)
SELECT
    site, 'network', day, sum(actions), sum(pageviews), sum(events), sum(event_millionths), sum(orders),
    sum(order_millionths), sum(impressions), sum(clicks), sum(reads), sum(calls), sum(errors), sum(visit_actions),
    sum(entries), sum(first_views), sum(second_views), sum(entry_seconds), sum(entry_views), sum(views),
    sum(onward_views), sum(page_seconds)
FROM footfall.summaries
WHERE dimension = '' AND (site, day) NOT IN (
    SELECT site, day FROM footfall.summaries WHERE dimension = 'network' AND actions + impressions + clicks + calls > 0
)
GROUP BY site, day
SETTINGS max_threads = 1, max_insert_threads = 1, max_execution_time = 0, min_insert_block_size_rows = 1000000,
    min_insert_block_size_bytes = 0, max_partitions_per_insert_block = 0, insert_deduplicate = 1,
    insert_deduplication_token = '0008_networks';
