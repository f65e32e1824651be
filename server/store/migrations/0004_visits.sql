CREATE VIEW IF NOT EXISTS footfall.visits $on_cluster AS
SELECT
    site, visit_day AS day, visit, visit_start AS local_start, visitor, is_new, visit_number, entry_page,
    country, province, city, isp, browser, browser_version, os, device, screen, language,
    channel, source, referrer, keyword, utm_source, utm_medium, utm_campaign, utm_term, utm_content,
    minIf(h.time, action > 0) AS start,
    max(visit_seconds) AS seconds,
    max(step) AS pageviews,
    countIf(type = 'event') AS events,
    countIf(type = 'order') AS orders,
    round(sumIf(ifNull(value, 0), type = 'order'), 6) AS revenue,
    toBool(pageviews = 1) AS bounced,
    argMaxIf(path, step, step > 0) AS exit_page,
    anyIf(h.ip, action = 1) AS ip,
    argMaxIf(h.user_id, action, h.user_id != '') AS user_id
FROM footfall.hits AS h
WHERE visit != 0
GROUP BY ALL
HAVING countIf(action = 1) > 0
COMMENT 'One row a visit whose hits are still kept.';
