/** A user's own password and API tokens. */

import { html, useState } from "../../vendor/preact.js";
import { send, useAnswer } from "../api.js";
import { Heading } from "../frame.js";
import { t } from "../preferences.js";
import { Check, DialogButton, Field, Form, options, RemoveButton } from "../ui/forms.js";
import { Section } from "../ui/section.js";
import { Snippet } from "../ui/snippet.js";
import { Loaded } from "../ui/states.js";
import { NewPasswordField } from "./sign-in.js";

/** @typedef {import("../types.js").ListedSite} ListedSite */
/** @typedef {{id: string, name: string, sites: string[] | null, scopes: string[]}} Token */

/** @returns {Record<string, string>} */
const scopeNames = () => ({
  read: t("Read reports", "读取报表"),
  write: t("Send hits from a server", "从服务端上报数据"),
  manage: t("Change settings and share links", "修改设置与分享链接"),
});

/** @type {(fields: FormData, form: HTMLFormElement) => Promise<string>} */
async function changePassword(fields, form) {
  await send("PUT", "account/password", Object.fromEntries(fields));
  form.reset();
  return t("Password changed", "密码已修改");
}

/** @param {{sites: ListedSite[], created: () => void}} props */
function NewToken({ sites, created }) {
  const [secret, setSecret] = useState("");
  /** @param {FormData} fields */
  async function create(fields) {
    const site = fields.get("site");
    const body = { name: fields.get("name"), sites: site ? [site] : null, scopes: fields.getAll("scope") };
    setSecret((await send("POST", "tokens", body)).token);
    created();
  }
  if (secret) {
    return html`<p class="lead" role="status">${t(
      "Copy it now. It will not be shown again.",
      "请立即复制，令牌只显示这一次。",
    )}</p>
      <${Snippet} text=${secret} />`;
  }
  return html`<${Form} action=${create} submit=${t("Create token", "创建令牌")}>
    <${Field} name="name" label=${t("Name", "名称")} required />
    <${Field} as="select" name="site" label=${t("Site", "网站")}>
      ${options([["", t("All my sites", "我的全部网站")], ...sites.map((site) => [site.id, site.name])])}
    <//>
    ${Object.entries(scopeNames()).map(
      ([scope, name]) =>
        html`<${Check} name="scope" value=${scope} defaultChecked=${scope === "read"} label=${name} />`,
    )}
  <//>`;
}

function Tokens() {
  const tokens = useAnswer("tokens");
  /** @type {ListedSite[]} */
  const sites = useAnswer("sites").data ?? [];
  /** @param {Token} token */
  function row(token) {
    const scopes = token.scopes.map((scope) => scopeNames()[scope]);
    const names = token.sites?.map((id) => sites.find((site) => site.id === id)?.name ?? id);
    return html`<li key=${token.id}>
      <div>
        <strong>${token.name}</strong>
        <p class="hint">${scopes.join(", ")} · ${names?.join(", ") ?? t("all sites", "全部网站")}</p>
      </div>
      <${RemoveButton}
        verb=${t("Revoke", "撤销")}
        name=${token.name}
        warning=${t("Programs that use this token will be refused.", "使用此令牌的程序将无法再访问。")}
        action=${() => send("DELETE", `tokens/${token.id}`).then(tokens.reload)}
      />
    </li>`;
  }
  return html`<${Loaded} answer=${tokens}>${(/** @type {Token[]} */ all) => html`<ul class="items">${all.map(row)}</ul>`}<//>
    <${DialogButton} icon="plus" label=${t("New token", "新建令牌")}>
      ${() => html`<${NewToken} sites=${sites} created=${tokens.reload} />`}
    <//>`;
}

/** @param {{user: import("../types.js").User}} props */
export const Account = ({ user }) =>
  html`<${Heading} title=${t("Account", "账户")} />
    <${Section}
      title=${t("Password", "密码")}
      about=${t(`You are signed in as ${user.name}.`, `当前登录用户：${user.name}。`)}
    >
      <${Form} action=${changePassword} submit=${t("Change password", "修改密码")}>
        <input hidden autocomplete="username" value=${user.name} />
        <${Field}
          name="current"
          type="password"
          autocomplete="current-password"
          label=${t("Current password", "当前密码")}
          required
        />
        <${NewPasswordField} label=${t("New password", "新密码")} />
      <//>
    <//>
    <${Section}
      title=${t("API tokens", "API 令牌")}
      about=${t(
        "For programs that read reports or send hits. A token can do no more than you can.",
        "供程序读取报表或上报数据。令牌的权限不会超过你本人。",
      )}
    >
      <${Tokens} />
    <//>`;
