/** A site's share links, and the snippet that embeds one. */

import { html, useState } from "../../vendor/preact.js";
import { send, useAnswer } from "../api.js";
import { panels } from "../pages/overview.js";
import { t } from "../preferences.js";
import { search } from "../router.js";
import { DialogButton, Field, Form, options, RemoveButton, withValue } from "../ui/forms.js";
import { Snippet } from "../ui/snippet.js";
import { Loaded } from "../ui/states.js";

/** @typedef {{id: string, name: string, url: string}} Share */

/** @param {{url: string}} props */
function Embed({ url }) {
  const [chosen, setChosen] = useState(/** @type {Record<string, string | null>} */ ({}));
  /** @type {(name: string, label: string, pairs: string[][]) => unknown} */
  const choice = (name, label, pairs) =>
    html`<${Field}
      as="select"
      label=${label}
      onChange=${withValue((value) => setChosen({ ...chosen, [name]: value || null }))}
    >
      ${options(pairs)}
    <//>`;
  const automatic = ["", t("The reader's", "跟随访客")];
  const source = (url + search(chosen)).replaceAll("&", "&amp;");
  const height = chosen.panel ? 640 : 2400;
  return html`<div class="stack">
    ${choice("panel", t("Show", "内容"), [
      ["", t("The whole overview", "完整概况")],
      ...panels().map(({ name, title }) => [name, title]),
    ])}
    <div class="pair">
      ${choice("theme", t("Theme", "主题"), [automatic, ["light", t("Light", "浅色")], ["dark", t("Dark", "深色")]])}
      ${choice("lang", t("Language", "语言"), [automatic, ["zh", "中文"], ["en", "English"]])}
    </div>
    <${Snippet} text=${`<iframe src="${source}" title="Footfall" width="100%" height="${height}" frameborder="0" loading="lazy"></iframe>`} />
  </div>`;
}

/** @param {{site: import("../types.js").Site}} props */
export function Sharing({ site }) {
  const path = `sites/${site.id}/shares`;
  const shares = useAnswer(path);
  /** @param {Share} share */
  const row = ({ id, name, url }) =>
    html`<li key=${id}>
      <div><strong>${name}</strong></div>
      <${DialogButton} label=${t("Embed", "嵌入")}>${() => html`<${Embed} url=${url} />`}<//>
      <${RemoveButton}
        verb=${t("Revoke", "撤销")}
        name=${name}
        warning=${t("The link, and every page that embeds it, stops working.", "该链接以及嵌入了它的页面都会失效。")}
        action=${() => send("DELETE", `${path}/${id}`).then(shares.reload)}
      />
      <${Snippet} text=${url} />
    </li>`;
  /** @param {() => void} close */
  const form = (close) =>
    html`<${Form}
      submit=${t("Create link", "创建链接")}
      action=${(/** @type {FormData} */ fields) => send("POST", path, Object.fromEntries(fields)).then(shares.reload).then(close)}
    >
      <${Field}
        name="name"
        label=${t("Name", "名称")}
        hint=${t("Who or what it is for. Only owners see this.", "用于区分用途，仅所有者可见。")}
        required
      />
    <//>`;
  return html`<${Loaded} answer=${shares}>${(/** @type {Share[]} */ all) => html`<ul class="items">${all.map(row)}</ul>`}<//>
    <${DialogButton} icon="plus" label=${t("New share link", "新建分享链接")}>${form}<//>`;
}
