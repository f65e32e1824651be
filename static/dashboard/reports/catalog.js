/** The names and formats of dimensions and metrics, which all come from the server's catalog. */

import { bucket, measure } from "../format.js";
import { language, t } from "../preferences.js";
import { shareKey } from "../router.js";

/** @typedef {import("../types.js").Catalog} Catalog */

/** @type {(catalog: Catalog, name: string) => import("../types.js").Dimension | undefined} */
export const dimension = (catalog, name) => catalog.dimensions.find((entry) => entry.name === name);

/** @type {(catalog: Catalog, name: string) => import("../types.js").Metric | undefined} */
export const metric = (catalog, name) => catalog.metrics.find((entry) => entry.name === name);

/** @type {(catalog: Catalog, name: string) => string} A dimension's or a metric's label. */
export function label(catalog, name) {
  const [, depth] = /^directory:(\d+)$/.exec(name) ?? [];
  if (depth) return t(`Directory, level ${depth}`, `${depth} 级目录`);
  return (dimension(catalog, name) ?? metric(catalog, name))?.label[language] ?? name.replace(/^prop:/, "");
}

/** @type {(catalog: Catalog, name: string, value: number | null | undefined, compactFrom?: number) => string} */
export const figure = (catalog, name, value, compactFrom) =>
  measure(value, metric(catalog, name)?.format ?? "number", compactFrom);

/**
 * A dimension's value as the reader sees it.
 * @param {import("../types.js").Labels | undefined} labels those that came with the answer
 * @param {string} name
 * @param {string | number} value
 */
export function shown(labels, name, value) {
  if (name === "hour_of_day" && /^\d+$/.test(String(value))) return bucket(name, value, true);
  const known = labels?.[name] ?? {};
  // A visitor can send "constructor" as a title.
  return (Object.hasOwn(known, value) && known[value]) || String(value) || t("(none)", "（无）");
}

/** @param {Catalog} catalog The names of the dimensions that this reader may use. */
export const usable = (catalog) =>
  catalog.dimensions.filter((entry) => !(shareKey && entry.private)).map(({ name }) => name);

/** The metrics that suit each kind of dimension. Of two kinds, the one listed first counts. */
const USUAL = Object.entries({
  call: ["calls", "errors", "p50", "p95"],
  goal: ["conversions", "conversion_rate", "revenue"],
  article: ["reads", "impressions", "clicks", "click_rate"],
  event: ["events", "visitors", "event_value"],
  outcome: ["visits"],
  hit: ["pageviews", "events", "visitors"],
  page: ["pageviews", "visitors", "time_on_page", "exits", "exit_rate"],
  visit: ["visits", "visitors", "pageviews", "bounce_rate", "visit_duration"],
  time: ["pageviews", "visitors", "ips", "visits", "bounce_rate", "visit_duration"],
});

/** @type {(catalog: Catalog, by: string[]) => string[]} */
export function usualMetrics(catalog, by) {
  const kinds = by.map((name) => dimension(catalog, name.split(":")[0])?.kind);
  return USUAL.find(([kind]) => kinds.includes(kind))?.[1] ?? ["pageviews", "visitors"];
}
