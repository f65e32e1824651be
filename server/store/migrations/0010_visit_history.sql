-- Each insert adds a piece to the visits that it has hits of, and merges join the pieces. FINAL joins the rest,
-- and costs nothing on a day that is one part. The TTL is set later, since it depends on that of the hits.
CREATE TABLE IF NOT EXISTS footfall.visit_history $on_cluster (
    site LowCardinality(String) COMMENT 'The site''s id',
    day Date COMMENT 'The date on which the visit began, in the site''s zone',
    hour UInt8 COMMENT 'The hour in which it began, by the site''s clock',
    utc_offset Int32 COMMENT 'Seconds by which the site''s zone was ahead of UTC',
    visitor UInt64 COMMENT 'As in hits; 0 on a row of hits that belong to no visit',
    id UInt64 COMMENT 'Tells apart one visitor''s visits',
    one_in UInt16 COMMENT 'The rows with N or more are a sample of one visitor in N, for N of 4, 16, 64, 256 or 1024',
    is_new Bool COMMENT 'Whether the visitor was first seen on the day the visit began',
    visit_number UInt32 COMMENT 'Which visit of this visitor it is, from 1' CODEC(T64, ZSTD),
    entry_page LowCardinality(String) COMMENT 'The path on which the visit began',
    country LowCardinality(String) COMMENT 'ISO 3166-1 code of where the visit began',
    province LowCardinality(String) COMMENT 'ISO 3166-2 code where one is known, else a name',
    city LowCardinality(String) COMMENT 'The city''s name',
    isp LowCardinality(String) COMMENT 'The carrier',
    network LowCardinality(String) COMMENT 'data_center, or consumer for homes, offices and phones',
    browser LowCardinality(String) COMMENT 'The browser or app',
    browser_version LowCardinality(String) COMMENT 'Its major version',
    os LowCardinality(String) COMMENT 'The operating system',
    device LowCardinality(String) COMMENT 'desktop, phone or tablet',
    screen LowCardinality(String) COMMENT 'Width x height in CSS pixels',
    language LowCardinality(String) COMMENT 'The browser''s language tag',
    channel LowCardinality(String) COMMENT 'How the visit came: direct, search, social, ai, email, paid or link',
    source LowCardinality(String) COMMENT 'The engine, platform, campaign source or host that sent the visit',
    referrer String COMMENT 'The outside page that sent the visit',
    keyword String COMMENT 'The search words, where the engine gave them',
    utm_source LowCardinality(String) COMMENT 'hmsr or utm_source',
    utm_medium LowCardinality(String) COMMENT 'hmpl or utm_medium',
    utm_campaign LowCardinality(String) COMMENT 'hmcu or utm_campaign',
    utm_term String COMMENT 'hmkw or utm_term',
    utm_content String COMMENT 'hmci or utm_content',
    pageviews SimpleAggregateFunction(max, UInt32) COMMENT 'Its page views' CODEC(T64, ZSTD),
    seconds SimpleAggregateFunction(max, UInt32) COMMENT 'Its duration' CODEC(T64, ZSTD),
    last_view SimpleAggregateFunction(max, UInt32) COMMENT 'The action that was its last page view; 0 for none' CODEC(T64, ZSTD),
    actions SimpleAggregateFunction(groupArrayArray, Array(UInt32)) COMMENT 'The action of each page view, event and order. The arrays down to values follow this one, which may be out of order.' CODEC(T64, ZSTD),
    types SimpleAggregateFunction(groupArrayArray, Array(Enum8('pageview', 'event', 'order', 'struck'))) COMMENT 'The type of each',
    hours SimpleAggregateFunction(groupArrayArray, Array(Int16)) COMMENT 'The hour of each, counted from the visit''s',
    hosts SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'The host of each',
    paths SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'The path of each',
    titles SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'The title of each',
    names SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'An event''s name, or an order''s id',
    categories SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'An event''s category',
    values SimpleAggregateFunction(groupArrayArray, Array(Float64)) COMMENT 'An event''s value, or an order''s total',
    stay_paths SimpleAggregateFunction(groupArrayArray, Array(String)) COMMENT 'A page for each time that one was visible',
    stay_seconds SimpleAggregateFunction(groupArrayArray, Array(Int32)) COMMENT 'For how long; negative where a guess is corrected' CODEC(T64, ZSTD),
    stream_position SimpleAggregateFunction(max, UInt64) COMMENT 'For the loader, on rows with no site: how far the stream named by source is stored',
    INDEX pages paths TYPE bloom_filter(0.01)
)
ENGINE = ${replicated}AggregatingMergeTree
PARTITION BY day
ORDER BY (site, day, one_in, device, province, source, visitor, id, hour)
SETTINGS ttl_only_drop_parts = 1, allow_dimensions_outside_sorting_key = 1, $durable
COMMENT 'One row a visit, when read with FINAL. It outlives the hits.';

CREATE TABLE IF NOT EXISTS footfall_private.visit_gaps $on_cluster (
    site String COMMENT 'Empty for a day whose visits the upgrade has to make from its hits',
    day Date COMMENT 'Otherwise the site''s last day that has figures and lacks visits',
    is_filled Bool
)
ENGINE = ${replicated}ReplacingMergeTree(is_filled)
ORDER BY (site, day)
SETTINGS $durable
COMMENT 'What visit_history lacks.';

INSERT INTO footfall_private.visit_gaps
SELECT '', day, false FROM (SELECT DISTINCT visit_day AS day FROM footfall.hits UNION ALL SELECT today());

CREATE OR REPLACE VIEW footfall.visits $on_cluster AS
SELECT
    site, day, ifNull(known.visit, 0) AS visit,
    if(visit = 0, toDateTime(day, 'UTC') + hour * 3600, toDateTime(bitShiftRight(visit, 32), 'UTC')) AS local_start,
    visitor, is_new, visit_number, entry_page,
    country, province, city, isp, browser, browser_version, os, device, screen, language,
    channel, source, referrer, keyword, utm_source, utm_medium, utm_campaign, utm_term, utm_content,
    local_start - utc_offset AS start,
    toUInt32(history.seconds) AS seconds,
    toUInt32(history.pageviews) AS pageviews,
    countEqual(types, 'event') AS events,
    countEqual(types, 'order') AS orders,
    round(arraySum((value, type) -> if(type = 'order', value, 0), values, types), 6) AS revenue,
    toBool(pageviews = 1) AS bounced,
    paths[indexOf(actions, last_view)] AS exit_page,
    ifNull(known.ip, '') AS ip,
    ifNull(known.user_id, '') AS user_id,
    network
FROM footfall.visit_history AS history FINAL
LEFT JOIN (
    SELECT site, visit_day AS day, visitor, toUInt64(toUInt32(cityHash64(visit))) AS id, visit,
        anyIf(h.ip, action = 1) AS ip, argMaxIf(h.user_id, action, h.user_id != '') AS user_id
    FROM footfall.hits AS h
    WHERE action = 1 OR h.user_id != ''
    GROUP BY site, visit_day, visitor, visit
) AS known USING (site, day, visitor, id)
WHERE has(actions, 1)
COMMENT 'One row a visit. Its id, address, user id and exact time end with its hits.';

ALTER TABLE footfall_private.summary_input $on_cluster
ADD COLUMN IF NOT EXISTS stored_visit_days Array(Date) COMMENT 'The days of visit_history that have the hit already';
