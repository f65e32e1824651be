/** Why hits are not being counted, or are being placed wrongly, and what the owner can do about it. */

import { html } from "../../vendor/preact.js";
import { send } from "../api.js";
import { number } from "../format.js";
import { t } from "../preferences.js";
import { DialogButton, Form } from "../ui/forms.js";
import { Snippet } from "../ui/snippet.js";

/** @typedef {import("../types.js").Health} Health */

/** @returns {Record<string, string[]>} Each reason for a refusal, as a name and advice. */
export const reasons = () => ({
  malformed: t(
    ["Malformed", "The hit could not be read. Check any code of your own that sends hits."],
    ["格式错误", "无法解析上报内容，请检查自行编写的上报代码。"],
  ),
  too_large: t(
    ["Too large", "Send fewer hits, or fewer properties, in one request."],
    ["内容过大", "请减少单次请求中的数据条数或属性数量。"],
  ),
  unknown_site: t(
    ["Unknown site", "Copy the tag again: its site id is wrong."],
    ["网站不存在", "代码中的网站 ID 有误，请重新复制统计代码。"],
  ),
  wrong_host: t(
    ["Host not listed", "If this host is yours, add it to the site. Otherwise someone has copied your page."],
    ["域名不在列表中", "如果这是你的域名，请将它加入网站；否则可能是页面被他人复制。"],
  ),
  needs_token: t(
    ["Needs a token", "API calls are only taken from a server, with a write token."],
    ["需要令牌", "接口调用只能由服务端使用上报令牌发送。"],
  ),
  excluded_path: t(
    ["Excluded page", "The site's page rules leave it out."],
    ["页面已排除", "被网站设置中的页面规则排除。"],
  ),
  excluded_address: t(
    ["Excluded address", "The site's settings list this address."],
    ["IP 已排除", "该 IP 在网站设置的排除列表中。"],
  ),
  blocked_referrer: t(
    ["Blocked referrer", "The site's settings list this referrer."],
    ["来源已屏蔽", "该来源在网站设置的屏蔽列表中。"],
  ),
  privacy_control: t(
    ["Global Privacy Control", "The browser asked not to be tracked, and the site honours that."],
    ["全局隐私控制", "浏览器要求不被跟踪，且网站设置为遵从。"],
  ),
  rate_limited: t(
    ["Too many from one address", "If that is real traffic, raise FOOTFALL_HITS_PER_ADDRESS_MINUTE."],
    ["单个 IP 上报过多", "如果是真实流量，请调高 FOOTFALL_HITS_PER_ADDRESS_MINUTE。"],
  ),
  buffer_full: t(
    ["Buffer full", "Check that ClickHouse is running, or raise FOOTFALL_BUFFER_MB."],
    ["缓冲区已满", "请检查 ClickHouse 是否正常运行，或调高 FOOTFALL_BUFFER_MB。"],
  ),
  buffer_away: t(
    ["Buffer unreachable", "Check that Redis is running."],
    ["缓冲区不可用", "请检查 Redis 是否正常运行。"],
  ),
  disk_full: t(
    ["Disk full", "Free some space on the server, or lower FOOTFALL_RETENTION_DAYS."],
    ["磁盘已满", "请清理服务器的磁盘空间，或调低 FOOTFALL_RETENTION_DAYS。"],
  ),
  robot: t(
    ["Robot", "Crawlers and headless browsers are not counted. Test with an ordinary browser."],
    ["爬虫", "爬虫和无头浏览器不计入统计，请用普通浏览器测试。"],
  ),
  duplicate: t(
    ["Duplicate", "It was sent again, and counted once. This is normal: pages close before the answer."],
    ["重复上报", "同一条数据被再次发送，只计一次。页面常在收到回应前关闭，属正常现象。"],
  ),
  visit_ended: t(
    ["Visit had ended", "A page reported its reading time after its visit was over. Nothing needs fixing."],
    ["访问已结束", "页面在访问结束后才上报停留时长，无需处理。"],
  ),
});

/** @param {string} address Unless the site keeps whole addresses, only the network is known. */
const network = (address) => address + (address.endsWith(".0") ? "/24" : address.endsWith("::") ? "/48" : "");

/** @param {Health} health */
const fromThisMachine = (health) => /^(127\.|::1?$)/.test(health.proxy_address ?? "");

const LocalAdvice = () =>
  html`<div class="notice stack">
    <p>
      <strong>${t("The hits come from the server itself. ", "数据来自服务器本机。")}</strong>
      ${t(
        "If you are trying Footfall out, nothing is wrong. If a proxy runs on the server, have it pass visitors' addresses on. In nginx:",
        "如果只是在本机试用，无需处理。如果服务器上有反向代理，请让它转发访客的真实 IP。以 nginx 为例：",
      )}
    </p>
    <${Snippet} text="proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;" />
  </div>`;

/** @param {{health: Health}} props */
export const ProxyAdvice = ({ health }) =>
  fromThisMachine(health)
    ? html`<${LocalAdvice} />`
    : html`<div class="notice warn stack">
    <p>
      <strong>${t("A proxy is hiding your visitors' addresses. ", "代理隐藏了访客的真实 IP。")}</strong>
      ${t(
        "Places and IP counts are wrong until it sends X-Forwarded-For and is trusted: add it to this setting, and restart Footfall. (If you are visiting from the server's own network, nothing is wrong.)",
        "地域和 IP 数因此不准确。请让代理发送 X-Forwarded-For，把它加入下面的设置并重启 Footfall。（如果只是在内网访问，可以忽略。）",
      )}
    </p>
    <${Snippet} text="FOOTFALL_TRUSTED_PROXIES=127.0.0.0/8,::1,${network(health.proxy_address ?? "")}" />
  </div>`;

/** @param {{share: number}} props */
export function Ipv6Advice({ share }) {
  const percent = Math.round(100 * share);
  return html`<div class="notice stack">
    <p>
      <strong>${t(`${percent}% of recent visitors have no province. `, `最近有 ${percent}% 的访客无法识别省份。`)}</strong>
      ${t(
        "They come over IPv6, from addresses whose province is not in the location data. Get ip2region's IPv6 .xdb file or ZX's ipv6wry.db, check that its licence allows your use, and add it on the server:",
        "他们通过 IPv6 访问，而 IP 库中没有这些地址的省份。可下载 ip2region 的 IPv6 .xdb 文件或 ZX 的 ipv6wry.db，确认其许可协议允许你的用途后，在服务器上添加：",
      )}
    </p>
    <${Snippet} text="footfall geo add FILE" />
    <p>${t(
      "Or serve Footfall over IPv4 only: remove its domain's AAAA record, and turn IPv6 off for that domain at your CDN. Your site itself can keep IPv6.",
      "也可以让 Footfall 只通过 IPv4 提供服务：删除其域名的 AAAA 记录，并在 CDN 中关闭该域名的 IPv6。网站本身仍可使用 IPv6。",
    )}</p>
  </div>`;
}

/** @param {{health: Health, site: import("../types.js").OwnedSite, changed: () => void}} props */
export function Refusals({ health, site, changed }) {
  /** @param {string} host */
  const allow = (host) =>
    html`<${DialogButton} label=${t("Add host", "添加域名")}>
      ${(/** @type {() => void} */ close) =>
        html`<${Form}
          submit=${t("Add host", "添加域名")}
          action=${() =>
            send("PATCH", `sites/${site.id}`, { hosts: [...site.hosts, host] })
              .then(changed)
              .then(close)}
        >
          <p>${t(`From now on, hits from ${host} count for this site.`, `此后来自 ${host} 的数据将计入本网站。`)}</p>
        <//>`}
    <//>`;
  /** @param {Health["refusals"][number]} refusal */
  function row({ reason, detail, hits }) {
    const [name, advice] = reasons()[reason] ?? [reason];
    return html`<li key=${reason + detail}>
      <div>
        <strong>${name}</strong> ${detail && html`<code>${detail}</code>`}
        <p class="hint">${advice}</p>
      </div>
      ${reason === "wrong_host" && detail && !site.hosts.includes(detail) && allow(detail)}
      <span class="badge">${number(hits)}</span>
    </li>`;
  }
  return html`<ul class="items">${health.refusals.map(row)}</ul>`;
}
