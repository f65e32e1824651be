/** The controls above every report: live visitors, filters, the period and the comparison. */

import { html, useState } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { dateRange, number } from "../format.js";
import { neighbour, parseRange, presets, writeRange } from "../periods.js";
import { t } from "../preferences.js";
import { go, here, query, shareKey } from "../router.js";
import { Dialog, Field, Form, IconButton, options, withValue } from "../ui/forms.js";
import { Chips, FilterButton } from "./filters.js";
import { pageAddress } from "./view.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("../periods.js").Range} Range */

/** @param {{view: View}} props */
export function Live({ view }) {
  const visitors = useAnswer(`sites/${view.site.id}/realtime`, 15).data?.visitors;
  if (visitors === undefined) return null;
  const count = html`<strong>${number(visitors)}</strong>`;
  return html`<${shareKey ? "span" : "a"}
    class="live"
    href=${shareKey ? null : pageAddress(view, "realtime")}
    title=${t("Visitors in the last 5 minutes", "最近 5 分钟的访客数")}
  >
    <span class="pulse ${visitors ? "" : "still"}"></span>
    <span>${t(html`${count} online`, html`${count} 人在线`)}</span>
  <//>`;
}

/**
 * A `select` of named choices and a custom range, kept in one parameter of the address.
 * @param {object} props
 * @param {string} props.parameter
 * @param {string} props.label
 * @param {string[][]} props.choices
 * @param {string} props.usual the choice when the address names none
 * @param {Range} props.proposed the dates that the custom range starts out with
 * @param {string} props.today
 */
function RangeSelect({ parameter, label, choices, usual, proposed, today }) {
  const [asking, setAsking] = useState(false);
  const written = query().get(parameter) ?? "";
  const custom = parseRange(written);
  const all = [
    ...choices,
    ...(custom ? [[written, dateRange(custom)]] : []),
    ["custom", t("Custom…", "自定义…")],
  ];
  const value = all.some(([name]) => name === written) ? written : usual;
  /** @param {string} choice */
  function choose(choice) {
    setAsking(choice === "custom");
    if (choice !== "custom") go(here({ [parameter]: choice, offset: null }));
  }
  /** @type {(name: "from" | "to", text: string) => unknown} */
  const day = (name, text) =>
    html`<${Field}
      type="date"
      name=${name}
      label=${text}
      min="2000-01-01"
      max=${today}
      defaultValue=${(custom ?? proposed)[name]}
      required
    />`;
  return html`<select aria-label=${label} value=${value} onChange=${withValue(choose)}>${options(all)}</select>
    ${
      asking &&
      html`<${Dialog} title=${label} close=${() => setAsking(false)}>
        <${Form}
          submit=${t("Apply", "应用")}
          action=${(/** @type {FormData} */ fields) => choose([...fields.values()].sort().join(".."))}
        >
          <div class="pair">${day("from", t("From", "开始日期"))} ${day("to", t("To", "结束日期"))}</div>
        <//>
      <//>`
    }`;
}

/** @param {{view: View}} props */
function Period({ view }) {
  const { today } = view.site;
  const known = presets(today);
  /** @type {(direction: number, icon: string, label: string) => unknown} */
  function step(direction, icon, label) {
    const range = neighbour(view, direction);
    const period =
      known.find(({ from, to }) => from === range.from && to === range.to)?.name ?? writeRange(range);
    return html`<${IconButton}
      icon=${icon}
      label=${label}
      disabled=${range.from > today}
      onClick=${() => go(here({ period, offset: null }))}
    />`;
  }
  return html`<div class="period">
    ${step(-1, "back", t("Earlier period", "上一时段"))}
    <${RangeSelect}
      parameter="period"
      label=${t("Period", "时段")}
      choices=${known.map(({ name, label }) => [name, label])}
      usual="today"
      proposed=${view}
      today=${today}
    />
    ${step(1, "next", t("Later period", "下一时段"))}
  </div>`;
}

/** @param {{view: View, usual: string}} props */
function Comparison({ view, usual }) {
  const choices = [
    ["previous", t("vs. previous period", "对比上一时段")],
    ["week", t("vs. a week earlier", "对比上周同期")],
    ["year", t("vs. a year earlier", "对比去年同期")],
    ["off", t("No comparison", "不对比")],
  ];
  return html`<${RangeSelect}
    parameter="compare"
    label=${t("Comparison", "对比时段")}
    choices=${choices}
    usual=${usual}
    proposed=${neighbour(view, -1)}
    today=${view.site.today}
  />`;
}

/**
 * @param {object} props
 * @param {View} props.view
 * @param {string | false} [props.compare] the page's usual comparison; false where it can show none
 * @param {unknown} [props.children]
 */
export const Toolbar = ({ view, compare = "previous", children }) =>
  html`<div class="toolbar">
    <div class="context">
      ${children}
      <span class="hint" title=${view.site.timezone}>${dateRange(view)}</span>
    </div>
    <${FilterButton} view=${view} />
    <${Period} view=${view} />
    ${compare && html`<${Comparison} view=${view} usual=${compare} />`}
    <${Chips} view=${view} />
  </div>`;
