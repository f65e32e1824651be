/** Adding a site, and the fields that say what a site is. */

import { html } from "../../vendor/preact.js";
import { send } from "../api.js";
import { Heading } from "../frame.js";
import { t } from "../preferences.js";
import { at, go } from "../router.js";
import { Field, Form, options } from "../ui/forms.js";

/** @param {{timezone: string}} props */
export function ZoneField({ timezone }) {
  const zones = [...new Set([timezone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  return html`<${Field}
    as="select"
    name="timezone"
    label=${t("Time zone", "时区")}
    hint=${t("Days and hours in reports follow this zone, for every reader.", "报表中的日期和小时都按此时区计算。")}
  >
    ${options(
      zones.map((zone) => [zone, zone.replaceAll("_", " ")]),
      timezone,
    )}
  <//>`;
}

export const hostsHint = () =>
  t(
    "Hits from other hosts are refused. www. is included; *.example.com takes in subdomains.",
    "来自其他域名的数据会被拒收。已包含 www.；填 *.example.com 可统计所有子域名。",
  );

/** @param {FormData} fields */
export const hosts = (fields) =>
  String(fields.get("hosts"))
    .split(/[\s,，]+/)
    .filter(Boolean);

export function NewSite() {
  /** @param {FormData} fields */
  async function add(fields) {
    const name = String(fields.get("name")).trim() || undefined;
    const site = await send("POST", "sites", {
      hosts: hosts(fields),
      name,
      timezone: fields.get("timezone"),
    });
    go(at(`sites/${site.id}/install`));
  }
  return html`<section class="card narrow">
    <${Heading} title=${t("Add a site", "添加网站")} />
    <${Form} action=${add} submit=${t("Add site", "添加网站")}>
      <${Field}
        name="hosts"
        label=${t("Domain", "网站域名")}
        hint=${hostsHint()}
        placeholder="example.com"
        autocapitalize="none"
        required
        autofocus
      />
      <${Field} name="name" label=${t("Name (optional)", "网站名称（选填）")} />
      <${ZoneField} timezone=${Intl.DateTimeFormat().resolvedOptions().timeZone} />
    <//>
  </section>`;
}
