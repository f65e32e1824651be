/** The headline figures, and the trend of the one that is chosen. */

import { html } from "../../vendor/preact.js";
import { bucket, clock, dateRange, measure } from "../format.js";
import { intervals, writeRange } from "../periods.js";
import { t } from "../preferences.js";
import { go, here } from "../router.js";
import { Empty, Loaded } from "../ui/states.js";
import { label, metric } from "./catalog.js";
import { Change } from "./change.js";
import { Chart } from "./chart.js";
import { Figures } from "./figures.js";
import { MoreLink, Tabs, openTab } from "./list.js";
import { compared, useReport } from "./view.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("../types.js").Report} Report */

/**
 * @param {View} view
 * @param {Report} report
 * @param {URLSearchParams} asked the question behind the report, which may be older than the view
 */
function chart(view, report, asked) {
  const { catalog, site } = view;
  const [by, name] = [String(asked.get("by")), String(asked.get("metrics"))];
  const [rows, earlier] = [report.rows, report.previous?.rows ?? []];
  if (![...rows, ...earlier].some((row) => row[name])) return html`<${Empty} />`;

  const now = clock(site.timezone);
  const open = String(asked.get("to")) >= site.today ? rows.findLastIndex((row) => row[by] <= now) : -1;
  const values = rows.map((row, index) => (open >= 0 && index > open ? row[name] || null : row[name]));
  const format = metric(catalog, name)?.format ?? "number";
  /** @type {import("./chart.js").Lines} */
  const lines = {
    values,
    earlier: earlier.map((row) => row[name]),
    open,
    whole: format === "count" || format === "seconds",
    tick: (index) =>
      bucket(
        rows.length > 25 && by === "hour" && rows[index][by].endsWith("00:00") ? "day" : by,
        rows[index][by],
      ),
    scale: (value) => measure(value, format, 1e4).replace(".0%", "%"),
  };
  /** @type {(look: string, row: import("../types.js").Row, value: number | null) => unknown} */
  const line = (look, row, value) =>
    html`<p><span class="key ${look}">${bucket(by, row[by], true)}</span><strong>${measure(value, format)}</strong></p>`;
  /** @param {number} index */
  const tooltip = (index) =>
    html`<p><strong>${label(catalog, name)}</strong><${Change} name=${name} now=${values[index]} before=${earlier[index]?.[name]} /></p>
      ${line("", rows[index], values[index])} ${earlier[index] && line("earlier", earlier[index], earlier[index][name])}`;
  /** @param {number} index */
  const pick = (index) => go(here({ period: writeRange({ from: rows[index].day, to: rows[index].day }) }));
  const title = `${label(catalog, name)}, ${dateRange(view)}`;
  return html`<${Chart}
    lines=${lines}
    source=${report}
    label=${title}
    tooltip=${tooltip}
    pick=${by === "day" && pick}
  />`;
}

/** @param {{view: View, metrics: string[]}} props */
export function Headline({ view, metrics }) {
  const chosen = openTab("metric", metrics);
  const by = openTab("interval", intervals(view));
  const answer = useReport(view, { metrics: chosen, by, ...compared(view), totals: "0" });
  const previous = answer.data?.previous;
  const asked = new URLSearchParams(answer.path?.split("?")[1]);
  const tabs = [
    ["hour", t("Hour", "按时")],
    ["day", t("Day", "按日")],
    ["week", t("Week", "按周")],
    ["month", t("Month", "按月")],
  ].filter(([name]) => intervals(view).includes(name));
  return html`<section class="card headline" aria-label=${t("Trend", "趋势分析")}>
    <${Figures} view=${view} metrics=${metrics} chosen=${chosen} />
    <div class="trend">
      <div class="heading">
        <p class="legend">
          <span class="key">${dateRange(view)}</span>
          ${previous?.rows && html`<span class="key earlier">${dateRange(previous)}</span>`}
          ${
            previous?.error &&
            html`<span title=${previous.error}>${t("The earlier period is not available", "对比时段的数据不可用")}</span>`
          }
        </p>
        ${tabs.length > 1 && html`<${Tabs} parameter="interval" open=${by} tabs=${tabs} />`}
        <${MoreLink} view=${view} by=${by} metrics=${metrics} />
      </div>
      <${Loaded} answer=${answer}>${(/** @type {Report} */ report) => chart(view, report, asked)}<//>
    </div>
  </section>`;
}
