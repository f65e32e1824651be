/** The filters in force, and the form that adds one. */

import { html, useState } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { t } from "../preferences.js";
import { go, shareKey } from "../router.js";
import { DialogButton, Field, Form, options, withValue } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { onDemand } from "../ui/states.js";
import { dimension, label, shown, usable, usualMetrics } from "./catalog.js";
import { address, question, useReport, writeFilter } from "./view.js";

/** @typedef {import("./view.js").View} View */

const SavedFilters = onDemand(() => import("./saved-filters.js"), "SavedFilters");

/** @returns {Record<string, string>} */
const operators = () => ({
  "==": t("is", "是"),
  "!=": t("is not", "不是"),
  "=@": t("contains", "包含"),
  "!@": t("does not contain", "不包含"),
  "=^": t("starts with", "开头是"),
  "=*": t("matches the * pattern", "匹配 * 通配符"),
  "=~": t("matches the regular expression", "匹配正则表达式"),
  "=|": t("is one of", "属于"),
});

/**
 * The options of a `select` of dimensions.
 * @param {View} view
 * @param {string} chosen listed even if the catalog lacks it, as it does a custom property
 */
export function dimensionOptions({ catalog }, chosen) {
  const names = usable(catalog);
  const all = !chosen || names.includes(chosen) ? names : [chosen, ...names];
  return options(all.map((name) => [name, label(catalog, name)]));
}

/** @param {{view: View, close: () => void}} props */
function NewFilter({ view, close }) {
  const [name, setName] = useState("path");
  const [metrics] = usualMetrics(view.catalog, [name]);
  const common = useReport(view, { by: name, metrics, limit: "200", totals: "0" });
  /** @type {string[][]} */
  const choices = (common.loading ? [] : (common.data?.rows ?? [])).map((/** @type {any} */ row) => [
    String(row[name]),
    shown(common.data?.labels, name, row[name]),
  ]);
  /** @param {FormData} fields */
  function add(fields) {
    const [operator, typed] = [String(fields.get("operator")), String(fields.get("value"))];
    // The reader picks "Henan", and the filter needs CN-HA.
    const value = choices.find(([, text]) => text === typed)?.[0] ?? typed;
    go(address({ ...view, filters: [...view.filters, { name, operator, value }] }, { offset: null }));
    close();
  }
  return html`<${Form} action=${add} submit=${t("Apply", "应用")}>
    <div class="pair">
      <${Field} as="select" label=${t("Dimension", "维度")} value=${name} onChange=${withValue(setName)}>
        ${dimensionOptions(view, name)}
      <//>
      <${Field} as="select" name="operator" label=${t("Condition", "条件")}>
        ${options(Object.entries(operators()).slice(0, -1))}
      <//>
    </div>
    <${Field} key=${name} name="value" label=${t("Value", "值")} list="common-values" autocomplete="off" />
    <datalist id="common-values">${choices.map(([, text]) => html`<option value=${text}></option>`)}</datalist>
  <//>`;
}

/** @param {{view: View, filter: import("./view.js").Filter}} props */
function Chip({ view, filter }) {
  const { name, operator, value } = filter;
  const values = operator === "=|" ? value.split("|") : [value];
  // Names such as Henan for CN-HA come with a report's rows, so the chip asks for its own row.
  const named = dimension(view.catalog, name)?.kind === "visit" && ["==", "!=", "=|"].includes(operator);
  const own = { ...view, filters: [operator === "!=" ? { ...filter, operator: "==" } : filter] };
  const { data } = useAnswer(
    named ? question(own, "report", { by: name, metrics: "visits", totals: "0" }) : null,
  );
  const words = values.map((one) => shown(data?.labels, name, one)).join(", ");
  const text = `${label(view.catalog, name)} ${operators()[operator]}`;
  const rest = { ...view, filters: view.filters.filter((other) => other !== filter) };
  return html`<li class="chip" title="${text} ${words}">
    <span>${text} <strong>${words}</strong></span>
    <a
      href=${address(rest, { offset: null })}
      aria-label="${t("Remove filter: ", "移除筛选：")}${text} ${words}"
    ><${Icon} name="close" /></a>
  </li>`;
}

/** @param {{view: View}} props */
export const FilterButton = ({ view }) =>
  html`<${DialogButton} icon="filter" label=${t("Filter", "筛选")}>
    ${(/** @type {() => void} */ close) => html`<div class="stack">
      <${NewFilter} view=${view} close=${close} />${!shareKey && html`<${SavedFilters} view=${view} close=${close} />`}
    </div>`}
  <//>`;

/** @param {{view: View}} props */
export const Chips = ({ view }) =>
  view.filters.length > 0 &&
  html`<ul class="chips" aria-label=${t("Filters", "筛选条件")}>
    ${view.filters.map((filter) => html`<${Chip} key=${writeFilter(filter)} view=${view} filter=${filter} />`)}
    ${
      view.filters.length > 1 &&
      html`<li><a class="link" href=${address({ ...view, filters: [] }, { offset: null })}>${t("Clear all", "全部清除")}</a></li>`
    }
  </ul>`;
