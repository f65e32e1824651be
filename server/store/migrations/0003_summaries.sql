CREATE TABLE IF NOT EXISTS footfall.summaries $on_cluster (
    site LowCardinality(String) COMMENT 'The site''s id',
    dimension LowCardinality(String) COMMENT 'A dimension''s name; empty for the whole site',
    value String COMMENT 'The dimension''s value',
    within LowCardinality(String) COMMENT 'The broader value, for dimensions that have one: a source''s channel, a city''s province',
    day Date COMMENT 'The date in the site''s zone: of the visit''s start, for the columns about visits',
    actions SimpleAggregateFunction(sum, Int64) COMMENT 'Page views, events and orders',
    pageviews SimpleAggregateFunction(sum, Int64) COMMENT 'Page views',
    events SimpleAggregateFunction(sum, Int64) COMMENT 'Events',
    event_millionths SimpleAggregateFunction(sum, Float64) COMMENT 'The events'' values, times a million',
    orders SimpleAggregateFunction(sum, Int64) COMMENT 'Orders',
    order_millionths SimpleAggregateFunction(sum, Float64) COMMENT 'The orders'' totals, times a million',
    impressions SimpleAggregateFunction(sum, Int64) COMMENT 'Impressions of articles',
    clicks SimpleAggregateFunction(sum, Int64) COMMENT 'Clicks on articles',
    reads SimpleAggregateFunction(sum, Int64) COMMENT 'Page views of articles',
    calls SimpleAggregateFunction(sum, Int64) COMMENT 'Calls',
    errors SimpleAggregateFunction(sum, Int64) COMMENT 'Calls with a status of 400 or more',
    visit_actions SimpleAggregateFunction(sum, Int64) COMMENT 'The actions, dated by their visit''s start',
    entries SimpleAggregateFunction(sum, Int64) COMMENT 'Visits; for a page, those that began on it',
    first_views SimpleAggregateFunction(sum, Int64) COMMENT 'Of the entries, those with a page view',
    second_views SimpleAggregateFunction(sum, Int64) COMMENT 'Of the entries, those with a second; the rest of first_views bounced',
    entry_seconds SimpleAggregateFunction(sum, Int64) COMMENT 'The seconds of those visits',
    entry_views SimpleAggregateFunction(sum, Int64) COMMENT 'The page views of those visits',
    views SimpleAggregateFunction(sum, Int64) COMMENT 'Page views, dated by their visit''s start',
    onward_views SimpleAggregateFunction(sum, Int64) COMMENT 'Of the views, those that another followed',
    page_seconds SimpleAggregateFunction(sum, Int64) COMMENT 'The seconds spent on the views',
    moves_in SimpleAggregateFunction(sum, Int64) COMMENT 'For depth and duration: times a visit took this value',
    moves_out SimpleAggregateFunction(sum, Int64) COMMENT 'Times a visit left it again',
    visitors AggregateFunction(uniqCombined64, UInt64) COMMENT 'Distinct visitors; read with uniqCombined64Merge',
    new_visitors AggregateFunction(uniqCombined64, UInt64) COMMENT 'Distinct new visitors',
    ips AggregateFunction(uniqCombined64, UInt64) COMMENT 'Distinct addresses',
    visits AggregateFunction(uniqCombined64, UInt64) COMMENT 'Distinct visits that included a page or an event',
    call_times AggregateFunction(quantileBFloat16, Float64) COMMENT 'The calls'' milliseconds; read with quantileBFloat16Merge'
)
ENGINE = ${replicated}AggregatingMergeTree
PARTITION BY toYYYYMM(day)
ORDER BY (site, dimension, value, within, day)
SETTINGS index_granularity = 128, min_rows_for_wide_part = 100000, $durable
COMMENT 'Daily figures by one dimension, kept for good. Add up the rows: they are merged in the background.';
