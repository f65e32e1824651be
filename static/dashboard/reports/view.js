/** The period, comparison and filters that the address holds, and the questions and links that follow. */

import { useRef } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { comparison, parseRange, presets, writeRange } from "../periods.js";
import { language } from "../preferences.js";
import { at, here, query, search, shareKey } from "../router.js";

/** @typedef {import("../router.js").Changes} Changes */
/** @typedef {{name: string, operator: string, value: string}} Filter */
/**
 * @typedef {object} View
 * @property {import("../types.js").Site} site
 * @property {import("../types.js").Catalog} catalog
 * @property {string} from
 * @property {string} to
 * @property {import("../periods.js").Range | null} earlier what the period is compared with
 * @property {Filter[]} filters
 */

/** @param {Filter} filter */
export const writeFilter = ({ name, operator, value }) => name + operator + value;

/** @type {(texts: string[]) => Filter[]} */
export const readFilters = (texts) =>
  texts.flatMap((text) => {
    const [, name, operator, value] = /^(.+?)(=[=@^*~|]|![=@])(.*)$/s.exec(text) ?? [];
    return name ? [{ name, operator, value }] : [];
  });

/** @type {(site: View["site"], catalog: View["catalog"]) => View} */
export function readView(site, catalog) {
  const params = query();
  const period = params.get("period") ?? "";
  const known = presets(site.today);
  const { from, to } = parseRange(period) ?? known.find(({ name }) => name === period) ?? known[0];
  const filters = readFilters(params.getAll("filter"));
  return { site, catalog, from, to, filters, earlier: comparison(params.get("compare") ?? "", { from, to }) };
}

/** @type {(view: View, name: string) => string | undefined} The one value that a dimension is filtered to. */
export const pinned = (view, name) =>
  view.filters.find((filter) => filter.name === name && filter.operator === "==")?.value;

/** @type {(view: View, ...names: string[]) => View} */
export const without = (view, ...names) => ({
  ...view,
  filters: view.filters.filter(({ name }) => !names.includes(name)),
});

/** @type {(view: View, name: string, value: string | number, operator?: string) => View} */
export const narrowed = (view, name, value, operator = "==") => ({
  ...view,
  filters: [...without(view, name).filters, { name, operator, value: String(value) }],
});

/** Most visits have no search words, link or campaign, and a row for those would dwarf the list. */
const SCOPES = new Map([
  ["keyword", { name: "channel", operator: "==", value: "search" }],
  ...["referrer", "utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"].map(
    (name) => /** @type {const} */ ([name, { name, operator: "!=", value: "" }]),
  ),
]);

/** @type {(view: View, by: string) => View} The visits that a list of this dimension is about. */
export function scoped(view, by) {
  const scope = SCOPES.get(by);
  return scope ? { ...view, filters: [...view.filters, scope] } : view;
}

/** @type {(view: View, changes?: Changes) => string} This page's address, with the view's filters. */
export const address = (view, changes = {}) => here({ filter: view.filters.map(writeFilter), ...changes });

/**
 * The address of another page of the site, for the same period and filters.
 * @param {View} view
 * @param {string} page "" is the overview
 * @param {Changes} extra
 */
export function pageAddress(view, page, extra = {}) {
  const params = query();
  const kept = Object.fromEntries(
    ["period", "compare", "lang", "theme", "panel"].map((name) => [name, params.get(name)]),
  );
  const changes = { ...kept, filter: view.filters.map(writeFilter), ...extra };
  if (shareKey) return location.pathname + search({ page: page || null, ...changes });
  return at(`sites/${view.site.id}${page && `/${page}`}`) + search(changes);
}

/** @type {(view: View) => Changes} */
export const compared = ({ earlier }) => ({ compare: earlier && writeRange(earlier) });

/** @type {(view: View, endpoint: string, asked: Changes) => string} */
export const question = ({ site, from, to, filters }, endpoint, asked) =>
  `sites/${site.id}/${endpoint}${search({ from, to, filter: filters.map(writeFilter), lang: language, ...asked })}`;

/**
 * A large site's report comes as an estimate first, which the exact answer replaces.
 * @param {View | null} view null asks nothing
 * @param {Changes} asked
 * @returns {import("../api.js").Answer<import("../types.js").Report>}
 */
export function useReport(view, asked) {
  const first = useAnswer(view && question(view, "report", { ...asked, accuracy: "fast" }));
  const sampled = Boolean(first.data?.sampled ?? first.data?.previous?.sampled);
  const exact = useAnswer(view && sampled && !first.loading ? question(view, "report", asked) : null);
  const shown = useRef(first);
  if (first.loading) return { ...shown.current, error: undefined, loading: true };
  if (!sampled) shown.current = first;
  else if (exact.data && !exact.loading) shown.current = exact;
  else shown.current = { ...first, estimated: true, error: exact.error, reload: exact.reload };
  return shown.current;
}
