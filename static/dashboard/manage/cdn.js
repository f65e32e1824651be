/** Finding visitors' addresses behind a CDN: the warning, and the administrators' settings. */

import { html } from "../../vendor/preact.js";
import { send } from "../api.js";
import { t } from "../preferences.js";
import { Check, Field, Form, options } from "../ui/forms.js";
import { Section } from "../ui/section.js";

/** @typedef {{client_headers: boolean, hops: number}} Cdn */

const MAX_HOPS = 5;

/**
 * @param {object} props
 * @param {string} props.node one of the CDN's addresses
 * @param {Cdn} [props.cdn] only administrators have it
 * @param {() => void} props.changed
 */
export function CdnAdvice({ node, cdn, changed }) {
  const fix = (/** @type {Cdn} */ { hops }) =>
    html`<${Form}
      submit=${t("Use the visitors' own addresses", "改用访客的真实 IP")}
      action=${() => send("PATCH", "cdn", { hops: Math.min(hops + 1, MAX_HOPS) }).then(changed)}
    >
      <p>${t(
        "The fix applies to all sites from now on. You can undo it under CDN, below.",
        "修复后对所有网站生效，可在下方的“CDN”中撤销。",
      )}</p>
    <//>`;
  return html`<div class="notice warn stack">
    <p>
      <strong>${t("A CDN is hiding your visitors' addresses. ", "CDN 隐藏了访客的真实 IP。")}</strong>
      ${t(
        `Most recent visitors were counted under the address of a CDN or a proxy, such as ${node}, so places and IP counts are wrong. Their own addresses are in X-Forwarded-For.`,
        `最近的大多数访客被记成了 CDN 或代理的 IP（如 ${node}），地域和 IP 数因此不准确。访客的真实 IP 在 X-Forwarded-For 中。`,
      )}
    </p>
    ${cdn ? fix(cdn) : html`<p>${t("An administrator can fix it on this page.", "请管理员在本页一键修复。")}</p>`}
  </div>`;
}

/** @param {{cdn: Cdn, changed: () => void}} props */
export function CdnSettings({ cdn, changed }) {
  /** @param {FormData} fields */
  async function save(fields) {
    await send("PATCH", "cdn", { client_headers: fields.has("headers"), hops: Number(fields.get("hops")) });
    changed();
    return t("Saved", "已保存");
  }
  const counts = Array.from({ length: MAX_HOPS + 1 }, (_, hops) => [`${hops}`, `${hops || t("None", "无")}`]);
  return html`<${Section}
    title="CDN"
    about=${t(
      "How a visitor's address is found. It holds for all sites, and has no effect on rate limits or signing in.",
      "如何获取访客的真实 IP。对所有网站生效，不影响上报频率限制和登录限制。",
    )}
  >
    <${Form} action=${save} submit=${t("Save", "保存")}>
      <${Check}
        name="headers"
        defaultChecked=${cdn.client_headers}
        label=${t("Use the address that a CDN names in its own header", "使用 CDN 专用请求头中的访客 IP")}
        hint=${t(
          "Cloudflare, Aliyun, Tencent EdgeOne, Wangsu, Akamai, Fastly, CloudFront and Azure have one.",
          "支持 Cloudflare、阿里云、腾讯云 EdgeOne、网宿、Akamai、Fastly、CloudFront 和 Azure。",
        )}
      />
      <${Field}
        key=${cdn.hops}
        as="select"
        name="hops"
        label=${t("Other CDNs in front of Footfall", "Footfall 前面其他 CDN 的层数")}
        hint=${t(
          "Those that send only X-Forwarded-For, such as Tencent Cloud CDN.",
          "指只发送 X-Forwarded-For 的 CDN，如腾讯云 CDN。",
        )}
      >${options(counts, `${cdn.hops}`)}<//>
    <//>
  <//>`;
}
