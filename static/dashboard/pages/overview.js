/** The overview: headline figures, their trend, and a list for each side of the traffic. */

import { html } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { t } from "../preferences.js";
import { usable } from "../reports/catalog.js";
import { Headline } from "../reports/headline.js";
import { List } from "../reports/list.js";
import { Places } from "../reports/places.js";
import { Live, Toolbar } from "../reports/toolbar.js";
import { pageAddress, pinned } from "../reports/view.js";
import { query, shareKey } from "../router.js";

/** @typedef {import("../reports/view.js").View} View */

const HEADLINE = ["pageviews", "visitors", "ips", "visits", "bounce_rate", "visit_duration"];

/** Each list ranks by a sum, which is cheap; visitors are then counted for the top rows alone. */
export const panels = ({
  onePage = false,
  hasGroups = false,
  severalHosts = false,
  folderDepth = 1,
} = {}) => [
  { name: "trend", title: t("Figures and trend", "指标与趋势"), Panel: Headline, metrics: HEADLINE },
  {
    name: "pages",
    title: t("Pages", "受访页面"),
    metrics: ["pageviews", "visitors"],
    tabs: [
      ...(severalHosts ? [{ by: "url", otherwise: "path", label: t("Top", "页面") }] : []),
      { by: "path", label: severalHosts ? t("Paths", "路径") : t("Top", "页面") },
      ...(hasGroups ? [{ by: "page_group", label: t("Groups", "分组"), opens: "path" }] : []),
      { by: "title", label: t("Titles", "标题"), metrics: ["pageviews"] },
      { by: "entry_page", label: t("Entry", "入口"), metrics: ["visits", "visitors"] },
      { by: "exit_page", label: t("Exit", "退出"), metrics: ["visits"] },
      ...(onePage
        ? [
            { by: "previous_page", label: t("Previous", "上游"), metrics: ["pageviews"] },
            { by: "next_page", label: t("Next", "下游"), metrics: ["pageviews"] },
          ]
        : [
            {
              by: "directory",
              asks: folderDepth > 1 ? `directory:${folderDepth}` : undefined,
              label: t("Directories", "目录"),
            },
            { by: "host", label: t("Hosts", "域名"), opens: "path" },
          ]),
    ],
  },
  {
    name: "sources",
    title: t("Sources", "来源分析"),
    tabs: [
      { by: "source", label: t("All", "来源") },
      { by: "channel", label: t("Channels", "类型"), opens: "source" },
      { by: "keyword", label: t("Search", "搜索词") },
      { by: "referrer", label: t("Links", "外部链接") },
      { by: "utm_campaign", label: t("Campaigns", "推广计划") },
    ],
  },
  { name: "places", title: t("Places", "地域分布"), Panel: Places },
  {
    name: "systems",
    title: t("Systems", "系统环境"),
    tabs: [
      { by: "browser", label: t("Browsers", "浏览器") },
      { by: "os", label: t("OS", "操作系统") },
      { by: "device", label: t("Devices", "设备") },
      { by: "screen", label: t("Screens", "分辨率") },
      { by: "language", label: t("Languages", "语言") },
    ],
  },
  {
    name: "visitors",
    title: t("Visitors", "访客与忠诚度"),
    tabs: [
      { by: "visitor_type", label: t("New/returning", "新老访客") },
      { by: "depth", label: t("Depth", "访问页数"), metrics: ["visits"], sort: "depth" },
      { by: "duration", label: t("Duration", "访问时长"), metrics: ["visits"], sort: "duration" },
      { by: "frequency", label: t("Frequency", "访问频次"), sort: "frequency" },
    ],
  },
  {
    name: "events",
    title: t("Events", "事件"),
    wide: true,
    metrics: ["events", "visitors", "event_value"],
    tabs: [
      { by: "event", label: t("Events", "事件") },
      { by: "event_category", label: t("Categories", "类别"), opens: "event" },
      { by: "event_label", label: t("Labels", "标签") },
      { by: "prop", label: t("Properties", "自定义属性"), metrics: ["pageviews", "events", "visitors"] },
    ],
  },
];

/** @param {{view: View}} props Sends an owner to the page that explains missing or misplaced hits. */
function Trouble({ view }) {
  /** @type {import("../types.js").Health | undefined} */
  const health = useAnswer(`sites/${view.site.id}/health`).data;
  if (!health || (health.last_hit && !health.untrusted_proxy)) return null;
  return html`<p class="notice warn spread">
    ${
      health.last_hit
        ? t(
            "Places are unknown or wrong: hits come from a local address, or a proxy hides the real ones.",
            "地域未知或不准确：数据来自本机或内网，或代理隐藏了访客的真实 IP。",
          )
        : t("No hits are arriving.", "尚未收到数据。")
    }
    <a class="link" href=${pageAddress(view, "install")}>${t("See how to fix it", "查看解决方法")}</a>
  </p>`;
}

/** @param {{view: View}} props */
export function Overview({ view }) {
  /** @param {ReturnType<typeof panels>[number]} panel */
  function draw({ Panel, metrics = ["visits", "visitors"], tabs, ...panel }) {
    const visible = tabs?.filter(({ by }) => usable(view.catalog).includes(by));
    return html`<${Panel ?? List}
      key=${panel.name}
      ...${panel}
      view=${view}
      metrics=${metrics}
      tabs=${visible}
    />`;
  }
  const all = panels({
    onePage: (pinned(view, "path") ?? pinned(view, "url")) !== undefined,
    severalHosts: view.site.several_hosts && pinned(view, "host") === undefined,
    hasGroups: view.site.page_groups.length > 0,
    folderDepth: (pinned(view, "directory") ?? "").split("/").filter(Boolean).length + 1,
  });
  const alone = shareKey && all.find(({ name }) => name === query().get("panel"));
  if (alone)
    return html`<${Toolbar} view=${view} compare=${alone.name === "trend" && "previous"} />${draw(alone)}`;
  return html`${view.site.role === "owner" && !view.site.demo && html`<${Trouble} view=${view} />`}
    <${Toolbar} view=${view}><${Live} view=${view} /><//>
    <div class="panels">${all.map(draw)}</div>`;
}
