/** Says why a report has dashes in place of some figures. */

import { html } from "../../vendor/preact.js";
import { fullDate } from "../format.js";
import { t } from "../preferences.js";
import { label } from "./catalog.js";

/** @param {{catalog: import("../types.js").Catalog, report: Partial<import("../types.js").Report>}} props */
export function Missing({ catalog, report }) {
  const missing = Object.entries(report.missing ?? report.previous?.missing ?? {});
  if (!missing.length) return null;
  const names = missing.map(([name]) => label(catalog, name)).join(t(", ", "、"));
  const day = fullDate(missing[0][1]);
  const since = t(`counted this way only from ${day}`, `按此条件只能从 ${day}起统计`);
  const reason = report.missing ? since : t(`${since}, so not compared`, `${since}，因此没有对比`);
  return html`<p class="hint missing">${t(`${names}: ${reason}.`, `${names}：${reason}。`)}</p>`;
}
