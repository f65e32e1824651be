/** The full table of any one or two dimensions: searchable, sortable, and saved as CSV. */

import { html, useEffect, useRef } from "../../vendor/preact.js";
import { download } from "../api.js";
import { t } from "../preferences.js";
import { dimension, figure, label, shown, usualMetrics } from "../reports/catalog.js";
import { Change } from "../reports/change.js";
import { dimensionOptions } from "../reports/filters.js";
import { OutsideLink, rowAddress } from "../reports/list.js";
import { Missing } from "../reports/missing.js";
import { Pager } from "../reports/pager.js";
import { useLabels } from "../reports/titles.js";
import { Toolbar } from "../reports/toolbar.js";
import { compared, pageAddress, pinned, question, scoped, useReport } from "../reports/view.js";
import { go, here, query, shareKey } from "../router.js";
import { Check, DialogButton, Form, withValue } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";
import { Empty, Loaded } from "../ui/states.js";

/** @typedef {import("../reports/view.js").View} View */
/** @typedef {import("../types.js").Row} Row */

const PAGE_ROWS = 50;
const EXPORT_ROWS = 100_000;
/** Chosen metrics carry over to another dimension, unless it is of a kind that has metrics of its own. */
const OWN_METRICS = ["call", "goal", "article", "event", "outcome"];

/** @param {{view: View, by: string[]}} props */
function Breakdown({ view, by }) {
  /** @param {string[]} names */
  function choose(names) {
    const next = [...new Set(names)].filter(Boolean);
    const [before, after] = [by, next].map((names) => dimension(view.catalog, names[0])?.kind ?? "");
    const metrics = after !== before && OWN_METRICS.includes(after) ? null : query().get("metrics");
    go(here({ by: next.join(), metrics, sort: null, offset: null, search: null }));
  }
  return html`<select
    aria-label=${t("Dimension", "维度")}
    value=${by[0]}
    onChange=${withValue((name) => choose([name, by[1]]))}
  >
      ${dimensionOptions(view, by[0])}
    </select>
    <select
      aria-label=${t("Second dimension", "第二维度")}
      value=${by[1] ?? ""}
      onChange=${withValue((name) => choose([by[0], name]))}
    >
      <option value="">${by[1] ? t("(none)", "（无）") : t("Then by…", "再细分…")}</option>
      ${dimensionOptions(view, by[1])}
    </select>`;
}

/** @param {{text: string}} props */
function Search({ text }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = text;
  }, [text]);
  /** @param {string} typed */
  function later(typed) {
    clearTimeout(timer.current);
    timer.current = setTimeout(
      () => go(here({ search: typed || null, offset: null }), { replace: true }),
      300,
    );
  }
  const words = t("Search", "搜索");
  return html`<input
    ref=${input}
    type="search"
    aria-label=${words}
    placeholder=${words}
    onInput=${withValue(later)}
  />`;
}

/** @param {{view: View, metrics: string[]}} props */
function MetricsButton({ view, metrics }) {
  /** @param {() => void} close */
  function form(close) {
    /** @param {FormData} fields */
    function apply(fields) {
      const ticked = fields.getAll("metric").map(String);
      const ordered = new Set([...metrics.filter((name) => ticked.includes(name)), ...ticked]);
      go(here({ metrics: [...ordered].join() || null, sort: null, offset: null }));
      close();
    }
    const boxes = view.catalog.metrics.map(
      ({ name }) =>
        html`<${Check}
          name="metric"
          value=${name}
          label=${label(view.catalog, name)}
          defaultChecked=${metrics.includes(name)}
        />`,
    );
    return html`<${Form} action=${apply} submit=${t("Apply", "应用")}><div class="checks">${boxes}</div><//>`;
  }
  return html`<${DialogButton} label=${t("Metrics", "指标")}>${form}<//>`;
}

/** @param {{view: View, by: string[], metrics: string[], sort: string, report: import("../types.js").Report}} props */
function Grid({ view, by, metrics, sort, report }) {
  const { catalog } = view;
  const labels = useLabels(view, report);
  const timed = by.every((name) => dimension(catalog, name)?.kind === "time");
  const key = (/** @type {Row} */ row) => JSON.stringify(by.map((name) => row[name]));
  const earlier = report.previous?.rows ?? [];
  const earlierByKey = new Map(earlier.map((row) => [key(row), row]));

  /** @param {string} name */
  function heading(name) {
    const order = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
    const descend = order ? order === "ascending" : metrics.includes(name);
    return html`<th scope="col" aria-sort=${order} class=${by.includes(name) ? "text" : null}>
      <a href=${here({ sort: descend ? `-${name}` : name, offset: null })}>
        ${label(catalog, name)}${order && html`<${Icon} name=${order === "ascending" ? "up" : "down"} />`}
      </a>
    </th>`;
  }
  /** @type {(row: Row, before?: Row) => unknown} */
  const figures = (row, before) =>
    metrics.map(
      (name) =>
        html`<td>
          ${figure(catalog, name, row[name])}
          ${
            report.previous?.totals &&
            html`<span class="earlier"><${Change} name=${name} now=${row[name]} before=${before?.[name]} /></span>`
          }
        </td>`,
    );
  /** @type {(row: Row, name: string) => unknown} */
  function value(row, name) {
    const text = shown(labels, name, row[name]);
    const link = rowAddress(view, name, row[name], { offset: null, search: null });
    return html`<th scope="row" class="text">
      <div class="name"><a href=${link} title=${text}>${text}</a><${OutsideLink} url=${row[name]} /></div>
    </th>`;
  }
  return html`<div class="scrolls">
    <table class="full">
      <thead><tr>${[...by, ...metrics].map(heading)}</tr></thead>
      <tbody>
        <tr class="total">
          <th scope="row" class="text" colspan=${by.length}>${query().get("search") ? t("Total, before the search", "合计（搜索前）") : t("Total", "合计")}</th>
          ${figures(report.totals, report.previous?.totals)}
        </tr>
        ${report.rows.map(
          (row, index) =>
            html`<tr key=${key(row)}>
              ${by.map((name) => value(row, name))} ${figures(row, timed ? earlier[index] : earlierByKey.get(key(row)))}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

/** @param {{view: View, by: string[], metrics: string[]}} props */
function Sheet({ view, by, metrics }) {
  const params = query();
  const time = by.find((name) => dimension(view.catalog, name)?.kind === "time");
  const sort = params.get("sort") ?? time ?? `-${metrics[0]}`;
  const asked = { by: by.join(), metrics: metrics.join(), sort, search: params.get("search") };
  const inScope = scoped(view, by[0]);
  const answer = useReport(inScope, {
    ...asked,
    limit: String(PAGE_ROWS),
    offset: params.get("offset"),
    ...(params.has("compare") && compared(view)),
  });
  const save = () =>
    download(
      question(inScope, "report", { ...asked, limit: String(EXPORT_ROWS), format: "csv" }),
      `${[view.site.name, ...by, view.from, view.to].join("_")}.csv`,
    );
  /** @param {import("../types.js").Report} report */
  const rows = (report) =>
    report.rows.length
      ? html`<${Grid} view=${view} by=${by} metrics=${metrics} sort=${sort} report=${report} />
          <${Missing} catalog=${view.catalog} report=${report} />`
      : html`<${Empty}>${asked.search ? t("Nothing matches the search", "没有匹配的结果") : undefined}<//>`;
  return html`<${Loaded} answer=${answer}>${rows}<//>
    <div class="spread">
      <${Form} action=${save} look="" icon="download" submit=${t("Export CSV", "导出 CSV")} />
      <${Pager} size=${PAGE_ROWS} count=${answer.data?.rows.length} more=${answer.data?.more} />
    </div>`;
}

/** @param {{view: View}} props */
export function Table({ view }) {
  const params = query();
  const by = (params.get("by") || "path").split(",");
  const metrics =
    params.get("metrics")?.split(",") ??
    usualMetrics(view.catalog, pinned(view, "goal") ? [...by, "goal"] : by);
  const back = html`<a class="button quiet" href=${pageAddress(view, "")}><${Icon} name="back" />${t("Back", "返回")}</a>`;
  return html`<${Toolbar} view=${view} compare="off">${shareKey && back}<//>
    <section class="card sheet" aria-label=${label(view.catalog, by[0])}>
      <div class="controls">
        <${Breakdown} view=${view} by=${by} />
        <${MetricsButton} view=${view} metrics=${metrics} />
        <${Search} text=${params.get("search") ?? ""} />
      </div>
      <${Sheet} key=${[...by, ...metrics].join()} view=${view} by=${by} metrics=${metrics} />
    </section>`;
}
