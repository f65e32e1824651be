/** Which articles were shown, clicked and read: by article, category, hour of the day and province. */

import { html } from "../../vendor/preact.js";
import { bucket } from "../format.js";
import { t } from "../preferences.js";
import { figure, label } from "../reports/catalog.js";
import { Columns } from "../reports/columns.js";
import { Figures } from "../reports/figures.js";
import { List, MoreLink, openTab } from "../reports/list.js";
import { Grid } from "../reports/places.js";
import { Toolbar } from "../reports/toolbar.js";
import { address, narrowed, pinned, useReport, without } from "../reports/view.js";
import { Empty, Loaded } from "../ui/states.js";

/** @typedef {import("../reports/view.js").View} View */

const METRICS = ["reads", "impressions", "clicks", "click_rate"];

/** @param {{view: View, metric: string}} props */
function Hours({ view, metric }) {
  const day = without(view, "hour_of_day");
  const answer = useReport(day, { by: "hour_of_day", metrics: METRICS.join(), totals: "0" });
  const title = t("By hour of the day", "时段分布");
  /** @param {import("../types.js").Row} row */
  function column(row) {
    const hour = row.hour_of_day;
    const chosen = pinned(view, "hour_of_day") === String(hour);
    return {
      value: row[metric],
      text: `${bucket("hour_of_day", hour, true)} · ${label(view.catalog, metric)} ${figure(view.catalog, metric, row[metric])}`,
      tick: hour % 3 ? "" : bucket("hour_of_day", hour),
      link: address(chosen ? day : narrowed(day, "hour_of_day", hour)),
      chosen,
    };
  }
  return html`<div class="trend hours">
    <div class="heading">
      <h2>${title}</h2>
      <p class="legend">${t(
        "Choose an hour, or a province below, to see its best articles.",
        "点击时段或下方省份，查看对应的热门文章。",
      )}</p>
      <${MoreLink} view=${day} by="hour_of_day" metrics=${METRICS} />
    </div>
    <${Loaded} answer=${answer}>
      ${(/** @type {import("../types.js").Report} */ { rows }) =>
        rows.some((row) => row[metric])
          ? html`<${Columns} columns=${rows.map(column)} label=${title} />`
          : html`<${Empty} />`}
    <//>
  </div>`;
}

/** @param {{view: View}} props */
export function Articles({ view }) {
  const chosen = openTab("metric", METRICS);
  const metrics = [...new Set([chosen, ...METRICS])];
  const empty = t(
    "No articles in this period. They are counted once a site adds articles.js and marks its headlines with data-footfall-article.",
    "该时段暂无文章数据。引入 articles.js 并用 data-footfall-article 标记标题后即可统计。",
  );
  const tabs = [
    { by: "article", label: t("Articles", "文章"), empty },
    { by: "article_category", label: t("Categories", "栏目"), opens: "article", empty },
    { by: "province", label: t("Provinces", "省份"), opens: "article", empty },
  ];
  return html`<${Toolbar} view=${view} />
    <div class="panels articles">
      <section class="card headline" aria-label=${t("Figures", "指标")}>
        <${Figures} view=${view} metrics=${METRICS} chosen=${chosen} />
        <${Hours} view=${view} metric=${chosen} />
      </section>
      <${List}
        wide
        exact
        view=${view}
        name="articles"
        title=${t("Top articles", "文章排行")}
        tabs=${tabs}
        metrics=${metrics}
        limit=${10}
      >
        <${Grid} view=${view} metric=${chosen} />
      <//>
    </div>`;
}
