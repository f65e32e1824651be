/** The tag to paste, and a watch for the hits that it sends. */

import { html } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { clock } from "../format.js";
import { t } from "../preferences.js";
import { at } from "../router.js";
import { Section } from "../ui/section.js";
import { Snippet } from "../ui/snippet.js";
import { Loaded } from "../ui/states.js";
import { CdnAdvice, CdnSettings } from "./cdn.js";
import { Ipv6Advice, ProxyAdvice, Refusals } from "./health.js";

/** @typedef {import("../types.js").Health} Health */

/** @param {{site: import("../types.js").OwnedSite, changed: () => void}} props */
export function Install({ site, changed }) {
  const answer = useAnswer(`sites/${site.id}/health`, 2);
  const cdn = useAnswer(useAnswer("session").data?.user?.admin ? "cdn" : null);
  function cdnChanged() {
    cdn.reload();
    answer.reload();
  }
  /** @param {Health} health */
  function status(health) {
    const last = health.last_hit && clock(site.timezone, new Date(health.last_hit));
    return html`<div class="stack">
      <div class="notice spread ${last ? "good" : ""}" role="status">
        ${
          last
            ? html`<p><strong>${t("Hits are arriving. ", "已收到数据。")}</strong>${t(`The latest came at ${last}.`, `最近一次在 ${last}。`)}</p>
                <a class="button primary" href=${at(`sites/${site.id}`)}>${t("See the reports", "查看报表")}</a>`
            : html`<p><span class="pulse"></span>${t(
                "Waiting for the first hit. Open your site in a browser.",
                "正在等待第一条数据，请在浏览器中打开你的网站。",
              )}</p>`
        }
      </div>
      ${
        health.proxy_is_cdn
          ? html`<${CdnAdvice} node=${health.proxy_address} cdn=${cdn.data} changed=${cdnChanged} />`
          : health.untrusted_proxy && html`<${ProxyAdvice} health=${health} />`
      }
      ${health.ipv6_without_province && html`<${Ipv6Advice} share=${health.ipv6_without_province} />`}
    </div>`;
  }
  return html`<${Section}
      title=${t("Tracking tag", "统计代码")}
      about=${t(
        "Paste it into the <head> of every page. Single-page apps, and Tongji's _hmt calls, work as they are.",
        "粘贴到每个页面的 <head> 中。单页应用和百度统计的 _hmt 调用无需修改。",
      )}
    >
      <${Snippet} text=${site.snippet} />
      <${Loaded} answer=${answer}>${status}<//>
    <//>
    ${
      answer.data?.refusals.length > 0 &&
      html`<${Section}
        title=${t("Hits not counted", "未计入的数据")}
        about=${t("Today and yesterday, by reason.", "今天和昨天，按原因汇总。")}
      >
        <${Refusals} health=${answer.data} site=${site} changed=${changed} />
      <//>`
    }
    ${cdn.data && html`<${CdnSettings} cdn=${cdn.data} changed=${cdnChanged} />`}`;
}
