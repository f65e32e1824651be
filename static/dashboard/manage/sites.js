/** All the sites that a user may see. */

import { html } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { measure } from "../format.js";
import { DemoMark, Heading } from "../frame.js";
import { t } from "../preferences.js";
import { at } from "../router.js";
import { Icon } from "../ui/icons.js";
import { Empty, Loaded } from "../ui/states.js";
import { NewSite } from "./new-site.js";

/** @typedef {import("../types.js").ListedSite} ListedSite */

/** @param {{values: number[]}} props */
function Sparkline({ values }) {
  const top = Math.max(1, ...values);
  const line = values.map((value, day) => `${(day / (values.length - 1)) * 100},${38 - (value / top) * 36}`);
  return html`<svg class="sparkline" viewBox="0 0 100 40" preserveAspectRatio="none" aria-hidden="true">
    <polygon points="0,40 ${line.join(" ")} 100,40" />
    <polyline points=${line.join(" ")} />
  </svg>`;
}

/** @param {ListedSite} site */
function card({ id, name, hosts, demo, sparkline }) {
  /** @type {(label: string, value?: number) => unknown} */
  const figure = (label, value) =>
    html`<span><strong>${measure(value, "count", 1e6)}</strong> ${label}</span>`;
  return html`<li key=${id}>
    <a class="card site-card" href=${at(`sites/${id}`)}>
      <div class="heading"><h2>${name}</h2>${demo && html`<${DemoMark} />`}</div>
      <p class="hint">${hosts.join(", ")}</p>
      <${Sparkline} values=${sparkline} />
      <p class="hint spread">
        ${figure(t("views today", "今日浏览量"), sparkline.at(-1))} ${figure(t("yesterday", "昨日"), sparkline.at(-2))}
      </p>
    </a>
  </li>`;
}

/** @param {{user: import("../types.js").User}} props */
export function Sites({ user }) {
  /** @param {ListedSite[]} sites */
  function list(sites) {
    if (!sites.length && user.admin) return html`<${NewSite} />`;
    return html`<${Heading} title=${t("Sites", "全部网站")}>
        ${
          user.admin &&
          html`<a class="button primary" href=${at("sites/new")}><${Icon} name="plus" />${t("Add a site", "添加网站")}</a>`
        }
      <//>
      ${
        sites.length
          ? html`<ul class="site-cards">${sites.map(card)}</ul>`
          : html`<${Empty}>${t("No site is open to you yet. Ask an administrator.", "你还没有可查看的网站，请联系管理员。")}<//>`
      }`;
  }
  return html`<${Loaded} answer=${useAnswer("sites")}>${list}<//>`;
}
