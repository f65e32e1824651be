/** Says why a report has dashes in place of some figures. */

import { html } from "../../vendor/preact.js";
import { fullDate } from "../format.js";
import { t } from "../preferences.js";
import { label } from "./catalog.js";

/** @param {{catalog: import("../types.js").Catalog, report: Partial<import("../types.js").Report>}} props */
export function Missing({ catalog, report }) {
  const missing = Object.entries({ ...report.previous?.missing, ...report.missing });
  if (!missing.length) return null;
  const names = missing.map(([name]) => label(catalog, name)).join(t(", ", "、"));
  const day = fullDate(missing[0][1]);
  return html`<p class="hint missing">
    ${t(`${names}: counted this way only from ${day}.`, `${names}：按此条件只能从 ${day} 起统计。`)}
  </p>`;
}
