/** Articles are counted by id, and editors know them by title. */

import { useAnswer } from "../api.js";
import { addDays } from "../periods.js";
import { narrowed, question } from "./view.js";

/** @typedef {import("../types.js").Report} Report */

/** Titles come from single hits, so only the period's last days are searched. */
const DAYS = 7;

/**
 * A report's labels, with each article named after the title under which it was most read.
 * @param {import("./view.js").View} view
 * @param {Report} [report]
 * @returns {import("../types.js").Labels}
 */
export function useLabels(view, report) {
  const ids = new Set(report?.rows.map((row) => row.article).filter(Boolean));
  const from = [view.from, addDays(view.to, 1 - DAYS)].sort()[1];
  const reads = narrowed({ ...view, from, filters: [] }, "article", [...ids].join("|"), "=|");
  const asked = { by: "article,title", metrics: "reads", limit: "500", totals: "0" };
  /** @type {Report | undefined} */
  const titles = useAnswer(ids.size ? question(reads, "report", asked) : null).data;
  const named = titles?.rows.filter(({ title }) => title).reverse() ?? [];
  return {
    ...report?.labels,
    article: Object.fromEntries(named.map(({ article, title }) => [article, `${title} (${article})`])),
  };
}
