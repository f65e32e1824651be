/** The last 30 minutes, and the log of visits with their trails. */

import { html } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { date, duration, number } from "../format.js";
import { language, t } from "../preferences.js";
import { label, shown } from "../reports/catalog.js";
import { Columns } from "../reports/columns.js";
import { Bars, OutsideLink } from "../reports/list.js";
import { Pager } from "../reports/pager.js";
import { Toolbar } from "../reports/toolbar.js";
import { address, narrowed, question } from "../reports/view.js";
import { query } from "../router.js";
import { Icon } from "../ui/icons.js";
import { Empty, Loaded } from "../ui/states.js";

/** @typedef {import("../reports/view.js").View} View */
/** @typedef {import("../types.js").Row} Row */
/** @typedef {import("../types.js").Labels} Labels */
/** @typedef {import("../types.js").Visit} Visit */
/** @typedef {{visitors: number, minutes: Row[], pages: Row[], sources: Row[], provinces: Row[], labels: Labels}} Now */

const PAGE_VISITS = 25;

/** @type {(view: View, now: Now) => unknown} */
function lastMinutes(view, now) {
  const { catalog } = view;
  const views = label(catalog, "pageviews");
  const columns = now.minutes.map(({ minute, pageviews }) => {
    const time = minute.slice(11, 16);
    return {
      value: pageviews,
      text: `${time} · ${views} ${number(pageviews)}`,
      tick: /[05]$/.test(time) ? time : "",
    };
  });
  /** @type {(by: string, rows: Row[]) => unknown} */
  const list = (by, rows) =>
    html`<section class="card" aria-label=${label(catalog, by)}>
      ${
        rows.length
          ? html`<${Bars}
              catalog=${catalog}
              by=${by}
              metrics=${["visitors"]}
              rows=${rows.slice(0, 5)}
              labels=${now.labels}
              link=${(/** @type {string} */ value) => address(narrowed(view, by, value))}
            />`
          : html`<h2>${label(catalog, by)}</h2><${Empty}>${t("Nobody just now", "暂无访客")}<//>`
      }
    </section>`;
  return html`<section class="card now">
      <div>
        <h2><span class="pulse ${now.visitors ? "" : "still"}"></span>${t("Online now", "当前在线")}</h2>
        <strong>${number(now.visitors)}</strong>
        <p class="hint">${t("Visitors in the last 5 minutes", "最近 5 分钟的访客数")}</p>
      </div>
      <div>
        <p class="hint">${t("Page views in the last 30 minutes", "最近 30 分钟的浏览量")}</p>
        <${Columns} columns=${columns} label=${views} />
      </div>
    </section>
    <div class="thirds">${list("path", now.pages)} ${list("source", now.sources)} ${list("province", now.provinces)}</div>`;
}

/** @param {{view: View, visit: Visit, labels: Labels}} props */
function VisitRow({ view, visit, labels }) {
  /** @param {string[]} names */
  const joined = (names) =>
    [...new Set(names.filter((name) => visit[name]).map((name) => shown(labels, name, visit[name])))].join(
      " · ",
    );
  const place = joined([visit.country === "CN" && visit.province ? "" : "country", "province", "city"]);
  const pages = visit.pageviews;
  const facts = ["referrer", "keyword", "browser", "os", "device", "isp", "network", "ip", "user_id"].filter(
    (name) => visit[name],
  );
  /** @param {Row} hit */
  const step = ({ time, type, host, path, title, name }) =>
    html`<li>
      <time>${time.slice(11)}</time>
      ${
        type === "pageview"
          ? html`<span title=${host}>${path} <span class="hint">${title}</span></span>`
          : html`<span><span class="badge new">${type === "event" ? t("Event", "事件") : type === "order" ? t("Order", "订单") : t("Struck order", "已作废订单")}</span> ${name}</span>`
      }
    </li>`;
  /** @param {string} name */
  const fact = (name) =>
    html`<dt>${label(view.catalog, name)}</dt>
      <dd class="name">
        <a href=${address(narrowed(view, name, visit[name]), { offset: null })}>${shown(labels, name, visit[name])}</a>
        <${OutsideLink} url=${visit[name]} />
      </dd>`;
  return html`<details class="visit">
    <summary>
      <time><${Icon} name="next" />${view.from !== view.to && `${date(visit.start)} `}${visit.start.slice(11)}</time>
      <span>${place || t("Unknown", "未知")}</span>
      <span>${shown(labels, "source", visit.source)}</span>
      <span>${visit.entry_page}</span>
      <span class="hint">${visit.ip}</span>
      <span>${duration(visit.seconds)}</span>
      <span>${t(`${pages} ${pages === 1 ? "page" : "pages"}`, `${pages} 页`)}</span>
    </summary>
    <div>
      <ol class="trail">${visit.trail.map(step)}</ol>
      <dl>
        <dt>${t("Visitor", "访客")}</dt>
        <dd>${visit.is_new ? t("New", "新访客") : t("Returning", "老访客")} · ${t(
          `visit ${visit.visit_number}`,
          `第 ${visit.visit_number} 次访问`,
        )}</dd>
        ${facts.map(fact)}
      </dl>
    </div>
  </details>`;
}

/** @param {{view: View}} props */
function VisitLog({ view }) {
  const offset = query().get("offset");
  const live = !offset && view.to >= view.site.today && !view.filters.length;
  const answer = useAnswer(question(view, "visits", { limit: String(PAGE_VISITS), offset }), live ? 30 : 0);
  const headings = t(
    ["Time", "Place", "Source", "Entry page", "Address", "Duration", "Pages"],
    ["访问时间", "地域", "来源", "入口页面", "IP", "访问时长", "访问页数"],
  );
  /** @param {{visits: Visit[], labels: Labels}} log */
  const rows = ({ visits, labels }) =>
    visits.length
      ? html`<div>
          <div class="visit-headings" aria-hidden="true">${headings.map((text) => html`<span>${text}</span>`)}</div>
          ${visits.map((visit) => html`<${VisitRow} key=${visit.visitor + visit.start} view=${view} visit=${visit} labels=${labels} />`)}
        </div>`
      : html`<${Empty} />`;
  return html`<section class="card sheet" aria-label=${t("Visit log", "访问明细")}>
    <${Loaded} answer=${answer}>${rows}<//>
    <${Pager} size=${PAGE_VISITS} count=${answer.data?.visits.length} more=${answer.data?.more} />
  </section>`;
}

/** @param {{view: View}} props */
export function Realtime({ view }) {
  const answer = useAnswer(`sites/${view.site.id}/realtime?lang=${language}`, 5);
  return html`<${Loaded} answer=${answer}>${(/** @type {Now} */ now) => lastMinutes(view, now)}<//>
    <${Toolbar} view=${view} compare=${false}><h2>${t("Visit log", "访问明细")}</h2><//>
    <${VisitLog} view=${view} />`;
}
