/** Every setting of a site, but its goals and funnels, which are edited beside their reports. */

import { html } from "../../vendor/preact.js";
import { send } from "../api.js";
import { number } from "../format.js";
import { t } from "../preferences.js";
import { at, go } from "../router.js";
import { Check, DialogButton, Field, Form } from "../ui/forms.js";
import { Section } from "../ui/section.js";
import { Snippet } from "../ui/snippet.js";
import { hosts, hostsHint, ZoneField } from "./new-site.js";
import { Sharing } from "./sharing.js";

/** @typedef {import("../types.js").OwnedSite} OwnedSite */
/** @typedef {{site: OwnedSite, changed: () => void}} Props */

/** @param {unknown} text */
const lines = (text) =>
  String(text)
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** The lists of rules: each one's label, hint and an example. */
const rules = () => ({
  include_paths: [
    t("Count only these pages", "只统计这些页面"),
    t("Empty means every page.", "留空表示统计所有页面。"),
    "/blog/*",
  ],
  exclude_paths: [
    t("Exclude pages", "排除页面"),
    t("* stands for any text.", "* 代表任意字符。"),
    "/admin/*",
  ],
  exclude_addresses: [
    t("Exclude addresses", "排除 IP"),
    t("Addresses or ranges, such as your office's.", "IP 或网段，例如公司的出口 IP。"),
    "203.0.113.0/24",
  ],
  keep_parameters: [
    t("Parameters that name a page", "区分页面的参数"),
    t(
      "Beside the usual ones, such as id and p. Others are dropped.",
      "id、p 等常见参数已默认保留，其余参数会被去掉。",
    ),
    "sku",
  ],
  ignore_referrers: [
    t("Payment and sign-in hosts", "支付和登录域名"),
    t("Coming back from one continues the visit.", "从这些域名返回时，不算作新的访问。"),
    "*.alipay.com",
  ],
  block_referrers: [
    t("Block referrers", "屏蔽来源"),
    t("Hits sent by these spam hosts are refused.", "来自这些垃圾来源的数据会被拒收。"),
    "spam.example",
  ],
});

/** The privacy switches: each one's label and hint. */
const switches = () => ({
  cookieless: [
    t("Tell visitors apart without a stored id", "不使用访客 ID"),
    t(
      "Uses a hash that changes daily, so a visitor counts anew each day.",
      "改用每日更换的哈希值区分访客，同一访客每天会重新计数。",
    ),
  ],
  honor_gpc: [
    t("Honour Global Privacy Control", "遵从全局隐私控制（GPC）"),
    t("Browsers that send this signal are not counted.", "发送该信号的浏览器不计入统计。"),
  ],
  whole_addresses: [
    t("Keep whole IP addresses", "保存完整 IP"),
    t("Otherwise they are stored masked, to /24 or /48.", "默认只保存掩码后的 IP（/24 或 /48）。"),
  ],
});

/** @param {Props & {read: (fields: FormData) => object, children: unknown}} props */
function SiteForm({ site, changed, read, children }) {
  /** @param {FormData} fields */
  async function save(fields) {
    await send("PATCH", `sites/${site.id}`, read(fields));
    changed();
    return t("Saved", "已保存");
  }
  return html`<${Form} action=${save} submit=${t("Save", "保存")}>${children}<//>`;
}

/** @param {Props} props */
function General(props) {
  const { site } = props;
  /** @param {FormData} fields */
  const read = (fields) => ({ ...Object.fromEntries(fields), hosts: hosts(fields) });
  return html`<${Section}
    title=${t("General", "基本信息")}
    about=${html`${t("Site id: ", "网站 ID：")}<code>${site.id}</code>`}
  >
    <${SiteForm} ...${props} read=${read}>
      <${Field} name="name" label=${t("Name", "网站名称")} defaultValue=${site.name} required />
      <${Field}
        as="textarea"
        name="hosts"
        label=${t("Hosts, one a line", "域名（每行一个）")}
        hint=${hostsHint()}
        defaultValue=${site.hosts.join("\n")}
        required
      />
      <${ZoneField} timezone=${site.timezone} />
    <//>
  <//>`;
}

/** @param {Props} props */
function Rules(props) {
  /** @param {FormData} fields */
  const read = (fields) => Object.fromEntries([...fields].map(([name, text]) => [name, lines(text)]));
  const fields = Object.entries(rules()).map(([name, [label, hint, example]]) => {
    const values = props.site[/** @type {keyof ReturnType<typeof rules>} */ (name)];
    return html`<${Field}
      as="textarea"
      name=${name}
      label=${label}
      hint=${hint}
      placeholder=${example}
      defaultValue=${values.join("\n")}
    />`;
  });
  return html`<${Section}
    title=${t("What is counted", "统计规则")}
    about=${t("One rule a line. Rules apply to hits from now on.", "每行一条，只对之后的数据生效。")}
  >
    <${SiteForm} ...${props} read=${read}><div class="pair">${fields}</div><//>
  <//>`;
}

/** @param {Props} props */
function PageGroups(props) {
  /** @param {string} line */
  function group(line) {
    const [, pattern, name] = /^(\S+)\s*(.*)$/.exec(line) ?? [];
    if (!/^([/*]|https?:\/\/)/.test(pattern))
      throw new Error(
        t(
          `“${line}” must begin with a path, such as /product/*.`,
          `“${line}”应以路径开头，例如 /product/*。`,
        ),
      );
    return { name: name || pattern, pattern };
  }
  /** @param {FormData} fields */
  const read = (fields) => ({ page_groups: lines(fields.get("page_groups")).map(group) });
  const written = props.site.page_groups.map(
    ({ name, pattern }) => `${pattern.replaceAll(" ", "%20")} ${name}`,
  );
  return html`<${Section}
    title=${t("Page groups", "页面分组")}
    about=${t("Pages that reports can show as one row, also for the past.", "把一类页面合并为一行，对历史数据同样生效。")}
  >
    <${SiteForm} ...${props} read=${read}>
      <${Field}
        as="textarea"
        name="page_groups"
        label=${t("Groups, one a line", "分组（每行一个）")}
        hint=${t(
          "A path with * for any text, a space, and a name. The first line that matches counts.",
          "先写路径（* 代表任意字符），空一格再写名称。以最先匹配的一行为准。",
        )}
        placeholder=${t("/product/* Products", "/product/* 商品详情")}
        defaultValue=${written.join("\n")}
      />
    <//>
  <//>`;
}

/** @param {Props & {all: Record<string, string[]>}} props */
function Switches({ all, ...props }) {
  /** @param {FormData} fields */
  const read = (fields) => Object.fromEntries(Object.keys(all).map((name) => [name, fields.has(name)]));
  const boxes = Object.entries(all).map(([name, [label, hint]]) => {
    const on = props.site[/** @type {keyof OwnedSite} */ (name)];
    return html`<${Check} name=${name} label=${label} hint=${hint} defaultChecked=${on} />`;
  });
  return html`<${SiteForm} ...${props} read=${read}>${boxes}<//>`;
}

/** @param {Props} props */
function Counters(props) {
  const { site } = props;
  /** @param {FormData} fields */
  async function upload(fields) {
    const taken = await send("PUT", `sites/${site.id}/counters`, /** @type {File} */ (fields.get("file")));
    const [pages, views, visitors] = [taken.pages, taken.site_pageviews, taken.site_visitors].map((n) =>
      number(n),
    );
    return t(
      `Imported. Pages: ${pages}; site views: ${views}; site visitors: ${visitors}.`,
      `已导入：${pages} 个页面，全站浏览量 ${views}，全站访客数 ${visitors}。`,
    );
  }
  const script = site.snippet.split("\n")[0].replace("/tracker.js", "/counter.js");
  const tag = `${script}\n<span data-footfall-count="page_pv"></span>`;
  const all = {
    public_counters: [
      t("Publish view counters", "公开访问计数"),
      t(
        "Anyone can then read the lifetime counts of the site and its pages.",
        "开启后，任何人都能读取网站及各页面的累计访问量。",
      ),
    ],
  };
  return html`<${Section}
    title=${t("Public counters", "公开计数器")}
    about=${t(
      "Show lifetime views on your own pages. Themes made for busuanzi work as they are.",
      "在自己的页面上显示累计访问量，兼容不蒜子主题。",
    )}
  >
    <${Switches} ...${props} all=${all} />
    ${site.public_counters && html`<${Snippet} text=${tag} />`}
    <hr />
    <${Form} action=${upload} submit=${t("Import", "导入")}>
      <${Field}
        type="file"
        name="file"
        accept=".csv,.txt,text/csv"
        required
        label=${t("Starting values (CSV)", "初始值（CSV）")}
        hint=${t(
          "Columns page, pageviews and visitors; the page “site” holds the totals. It replaces any earlier import.",
          "包含“页面、浏览量、访客数”三列，页面填“全站”的一行为总数。再次导入会覆盖之前的初始值。",
        )}
      />
    <//>
  <//>`;
}

/** @param {Props} props */
function Deletion({ site }) {
  /** @param {FormData} fields */
  async function remove(fields) {
    if (fields.get("name") !== site.name)
      throw new Error(t("That is not the site's name.", "网站名称不匹配。"));
    await send("DELETE", `sites/${site.id}`);
    go(at(""), { replace: true });
  }
  const label = t("Delete this site", "删除网站");
  return html`<${Section} title=${label} about=${t("All its data goes with it, for good.", "所有数据将一并删除，且无法恢复。")}>
    <${DialogButton} look="danger" label=${label}>
      ${() =>
        html`<${Form} look="danger" action=${remove} submit=${t("Delete the site and its data", "删除网站及其数据")}>
          <${Field}
            name="name"
            autocomplete="off"
            label=${t(`Type “${site.name}” to confirm`, `输入“${site.name}”以确认`)}
            required
          />
        <//>`}
    <//>
  <//>`;
}

/** @param {Props} props */
export const Settings = (props) =>
  html`<${General} ...${props} />
    <${Section}
      title=${t("Share links", "分享链接")}
      about=${t(
        "Anyone with a link can read totals and lists. The visit log, addresses, user ids and properties stay private.",
        "持有链接的人可查看汇总数据和排行，但看不到访问明细、IP、用户 ID 和自定义属性。",
      )}
    >
      <${Sharing} site=${props.site} />
    <//>
    <${Rules} ...${props} />
    <${PageGroups} ...${props} />
    <${Section}
      title=${t("Privacy", "隐私")}
      about=${t("The first two also change the tag, so paste it again afterwards.", "前两项会改变统计代码，保存后请重新粘贴。")}
    >
      <${Switches} ...${props} all=${switches()} />
    <//>
    <${Counters} ...${props} />
    <${Deletion} ...${props} />`;
