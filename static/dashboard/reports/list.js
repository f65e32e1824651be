/** A card of tabbed, ranked lists. Only the open tab is asked for. */

import { html } from "../../vendor/preact.js";
import { t } from "../preferences.js";
import { here, query } from "../router.js";
import { Icon } from "../ui/icons.js";
import { Empty, Loaded } from "../ui/states.js";
import { figure, label, shown } from "./catalog.js";
import { Missing } from "./missing.js";
import { useLabels } from "./titles.js";
import { address, narrowed, pageAddress, scoped, useReport } from "./view.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("../types.js").Row} Row */
/**
 * @typedef {object} Tab
 * @property {string} by
 * @property {string} [asks] the dimension that is listed, where rows filter by a broader one
 * @property {string} label
 * @property {string[]} [metrics] where they differ from the card's
 * @property {string} [sort] where the first metric does not rank the rows
 * @property {string} [opens] the tab that opens when a row is chosen
 * @property {string} [otherwise] the dimension that is listed where `by` does not reach back far enough
 * @property {unknown} [empty]
 */

/**
 * The tab that the address names, else the first.
 * @type {(parameter: string, names: string[]) => string}
 */
export const openTab = (parameter, names) =>
  names.find((name) => name === query().get(parameter)) ?? names[0];

/** @param {{parameter: string, open: string, tabs: string[][]}} props */
export const Tabs = ({ parameter, open, tabs }) =>
  html`<div class="tabs">
    ${tabs.map(([name, text]) => html`<a href=${here({ [parameter]: name })} data-replace aria-current=${name === open}>${text}</a>`)}
  </div>`;

/** @param {{view: View, by: string, metrics?: string[]}} props */
export const MoreLink = ({ view, by, metrics }) =>
  html`<a class="more" href=${pageAddress(view, "table", { by, metrics: metrics?.join() ?? null })}>
    ${t("Details", "详情")}<span class="unseen">(${label(view.catalog, by)})</span><${Icon} name="next" />
  </a>`;

/**
 * Where choosing a row leads: to this page filtered by it, but from a property's name to its values, and
 * from a date to that day.
 * @type {(view: View, by: string, value: string, changes: import("../router.js").Changes) => string}
 */
export function rowAddress(view, by, value, changes) {
  if (by === "prop") return pageAddress(view, "table", { by: `prop:${value}` });
  if (by === "day") return address(view, { ...changes, period: `${value}..${value}` });
  return address(narrowed(value === "" ? scoped(view, by) : view, by, value), changes);
}

/** @param {{url: unknown}} props A visitor chooses this text, so only http(s) becomes a link. */
export const OutsideLink = ({ url }) =>
  /^https?:\/\//i.test(String(url)) &&
  html`<a
    class="outside"
    href=${url}
    target="_blank"
    rel="noreferrer nofollow"
    aria-label=${t(`Open ${url}`, `打开 ${url}`)}
  >
    <${Icon} name="outside" />
  </a>`;

/**
 * Rows with a bar behind each name.
 * @param {object} props
 * @param {View["catalog"]} props.catalog
 * @param {string} props.by
 * @param {string[]} props.metrics
 * @param {Row[]} props.rows
 * @param {import("../types.js").Labels} [props.labels]
 * @param {(value: string) => string} props.link
 * @param {(value: string) => unknown} [props.extra] a last cell
 */
export function Bars({ catalog, by, metrics, rows, labels, link, extra }) {
  const top = Math.max(...rows.map((row) => row[metrics[0]])) || 1;
  /** @param {Row} row */
  function line(row) {
    const text = shown(labels, by, row[by]);
    return html`<tr key=${row[by]}>
      <th scope="row">
        <div class="name" style=${{ "--share": row[metrics[0]] / top }}>
          <a href=${link(row[by])} title=${text} >${text}</a>
          <${OutsideLink} url=${row[by]} />
        </div>
      </th>
      ${metrics.map((name) => html`<td>${figure(catalog, name, row[name], 1e6)}</td>`)}
      ${extra && html`<td class="row-tools">${extra(row[by])}</td>`}
    </tr>`;
  }
  return html`<div class="scrolls">
    <table class="bars">
      <thead>
        <tr>
          ${[by, ...metrics].map((name) => html`<th scope="col">${label(catalog, name)}</th>`)} ${extra && html`<td></td>`}
        </tr>
      </thead>
      <tbody>${rows.map(line)}</tbody>
    </table>
  </div>`;
}

/** @param {{view: View, tab: Tab, metrics: string[], limit?: number, changes: import("../router.js").Changes}} props */
function Ranking(props) {
  const { view, tab, metrics, limit = 9, changes } = props;
  const { sort, empty } = tab;
  const by = tab.asks ?? tab.by;
  const asked = {
    by,
    metrics: metrics.join(),
    sort: sort ?? `-${metrics[0]}`,
    limit: String(limit),
    totals: "0",
  };
  const answer = useReport(scoped(view, by), asked);
  const labels = useLabels(view, answer.data);
  if (answer.error?.earliest && tab.otherwise)
    return html`<${Ranking} ...${props} tab=${{ by: tab.otherwise }} />`;
  const link = (/** @type {string} */ value) => rowAddress(view, tab.by, value, changes);
  /** @param {import("../types.js").Report} report */
  const bars = (report) =>
    report.rows.length
      ? html`<${Bars}
        catalog=${view.catalog}
        by=${by}
        metrics=${metrics}
        rows=${report.rows}
        labels=${labels}
        link=${link}
      /><${Missing} catalog=${view.catalog} report=${report} />`
      : html`<${Empty}>${empty}<//>`;
  return html`<${Loaded} answer=${answer}>${bars}<//>`;
}

/**
 * @param {object} props
 * @param {View} props.view
 * @param {string} props.name the parameter of the address that holds the open tab
 * @param {string} props.title
 * @param {Tab[]} props.tabs
 * @param {string[]} props.metrics
 * @param {number} [props.limit]
 * @param {boolean} [props.wide]
 * @param {boolean} [props.exact] whether the full table opens with these metrics, not its usual ones
 * @param {unknown} [props.children] drawn beside the list
 */
export function List({ view, name, title, tabs, metrics, limit, wide, exact, children }) {
  const open = openTab(
    name,
    tabs.map(({ by }) => by),
  );
  const tab = /** @type {Tab} */ (tabs.find(({ by }) => by === open));
  const columns = tab.metrics ?? metrics;
  const changes = tab.opens ? { [name]: tab.opens } : {};
  return html`<section class="card list ${wide ? "wide" : ""}" aria-label=${title}>
    <div class="heading">
      <h2>${title}</h2>
      ${
        tabs.length > 1 &&
        html`<${Tabs} parameter=${name} open=${open} tabs=${tabs.map(({ by, label }) => [by, label])} />`
      }
    </div>
    <div class="beside">
      ${children}
      <div class="ranking">
        <${Ranking} key=${tab.asks ?? open} view=${view} tab=${tab} metrics=${columns} limit=${limit} changes=${changes} />
        <${MoreLink} view=${view} by=${tab.asks ?? open} metrics=${exact ? columns : undefined} />
      </div>
    </div>
  </section>`;
}
