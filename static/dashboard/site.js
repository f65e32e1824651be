/** One site's pages, for a signed-in user or through a share link. */

import { html } from "../vendor/preact.js";
import { useAnswer } from "./api.js";
import { Credits, DemoMark, Frame, Heading, NotFound, useTitle } from "./frame.js";
import { Overview } from "./pages/overview.js";
import { t } from "./preferences.js";
import { pageAddress, readView } from "./reports/view.js";
import { query } from "./router.js";
import { Empty, Loaded, onDemand } from "./ui/states.js";

const Table = onDemand(() => import("./pages/table.js"), "Table");
const Realtime = onDemand(() => import("./pages/realtime.js"), "Realtime");
const Goals = onDemand(() => import("./pages/goals.js"), "Goals");
const Articles = onDemand(() => import("./pages/articles.js"), "Articles");
const Calls = onDemand(() => import("./pages/calls.js"), "Calls");
const Install = onDemand(() => import("./manage/install.js"), "Install");
const Settings = onDemand(() => import("./manage/settings.js"), "Settings");

/** Pages that count the same visits share their filters; `apart` ones start without any. */
const pages = () => [
  { name: "", title: t("Overview", "网站概况"), Page: Overview },
  { name: "realtime", title: t("Realtime", "实时访客"), Page: Realtime },
  { name: "table", title: t("Explore", "明细报表"), Page: Table },
  { name: "goals", title: t("Goals", "转化分析"), Page: Goals },
  { name: "articles", title: t("Articles", "文章分析"), Page: Articles, apart: true },
  { name: "calls", title: t("API calls", "接口调用"), Page: Calls, apart: true },
  { name: "install", title: t("Tag", "统计代码"), Page: Install, owners: true },
  { name: "settings", title: t("Settings", "设置"), Page: Settings, owners: true },
];

/**
 * Loads a site and the catalog side by side. The site is asked for again now and then, since it says
 * which day is today.
 * @param {string} path
 */
function useView(path) {
  const [site, catalog] = [useAnswer(path, 300), useAnswer("catalog")];
  const view = site.data && catalog.data && readView(site.data, catalog.data);
  const waiting = html`<${Loaded} answer=${site.data ? catalog : site}>${() => null}<//>`;
  const closed = [401, 403, 404].includes(site.error?.status ?? 0);
  return { view: closed ? undefined : view, waiting, closed, changed: site.reload };
}

/** @param {{id: string, page: string, user: import("./types.js").User}} props */
export function Site({ id, page, user }) {
  const { view, waiting, closed, changed } = useView(`sites/${id}`);
  const open = pages().filter(({ owners }) => !owners || view?.site.role === "owner");
  const current = open.find(({ name }) => name === page);
  useTitle([current?.title, view?.site.name].filter(Boolean).join(" · "));
  if (!view) return html`<${Frame} user=${user}>${closed ? html`<${NotFound} />` : waiting}<//>`;

  /** @param {ReturnType<typeof pages>[number]} target */
  function link(target) {
    const fresh = target !== current && (target.apart || current?.apart);
    const href = pageAddress(fresh ? { ...view, filters: [] } : view, target.name);
    return html`<a
      href=${href}
      aria-current=${target === current}
      class=${target.name === "install" ? "apart" : null}
    >${target.title}</a>`;
  }
  const nav = html`<nav class="pages" aria-label=${t("Reports", "报表")}>${open.map(link)}</nav>`;
  return html`<${Frame} user=${user} site=${view.site} nav=${nav}>
    <${current?.Page ?? NotFound} view=${view} site=${view.site} changed=${changed} />
  <//>`;
}

export function SharedSite() {
  const { view, waiting, closed } = useView("share");
  useTitle(view?.site.name ?? "");
  const gone = html`<${Heading} title=${t("This link no longer works", "链接已失效")} />
    <${Empty}>${t(
      "It was revoked, or is incomplete. Ask the site's owner for a new one.",
      "链接已被撤销或不完整，请向网站所有者索取新链接。",
    )}<//>`;
  const page = view && html`<${query().get("page") === "table" ? Table : Overview} view=${view} />`;
  const content = page ?? (closed ? gone : waiting);
  if (!query().has("panel")) return html`<${Frame} site=${view?.site}>${content}<//>`;
  return html`<main class="embedded">
      <h1 class="unseen">${view?.site.name}</h1>
      ${view?.site.demo && html`<p><${DemoMark} /></p>`} ${content}
    </main>
    <${Credits} />`;
}
