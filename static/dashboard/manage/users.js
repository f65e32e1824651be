/** Administrators' page of users, and of what each may do. */

import { html, useState } from "../../vendor/preact.js";
import { send, useAnswer } from "../api.js";
import { Heading, NotFound } from "../frame.js";
import { t } from "../preferences.js";
import { Check, DialogButton, Field, Form, options, RemoveButton } from "../ui/forms.js";
import { Loaded } from "../ui/states.js";
import { NewPasswordField } from "./sign-in.js";

/** @typedef {import("../types.js").ListedSite} ListedSite */
/** @typedef {import("../types.js").User & {sites: Record<string, "owner" | "viewer">}} Member */

const roles = () => ({ viewer: t("Viewer", "查看者"), owner: t("Owner", "所有者") });

/** @param {{member?: Member, sites: ListedSite[], saved: () => void}} props */
function Editor({ member, sites, saved }) {
  const [admin, setAdmin] = useState(member?.admin ?? false);
  /** @param {FormData} fields */
  async function save(fields) {
    const granted = sites.map(({ id }) => [id, fields.get(`site-${id}`)]).filter(([, role]) => role);
    const body = { admin, sites: Object.fromEntries(granted), password: fields.get("password") || undefined };
    if (member) await send("PATCH", `users/${member.id}`, body);
    else await send("POST", "users", { ...body, name: fields.get("name") });
    saved();
  }
  /** @param {ListedSite} site */
  const access = ({ id, name }) =>
    html`<${Field} as="select" name="site-${id}" label=${name}>
      ${options([["", t("No access", "无权限")], ...Object.entries(roles())], member?.sites[id])}
    <//>`;
  return html`<${Form} action=${save} submit=${t("Save", "保存")}>
    ${!member && html`<${Field} name="name" label=${t("User name", "用户名")} autocomplete="off" required />`}
    <${NewPasswordField} label=${member && t("New password (optional)", "新密码（选填）")} required=${!member} />
    <${Check}
      label=${t("Administrator", "管理员")}
      hint=${t("Manages every site and every user.", "可管理所有网站和用户。")}
      checked=${admin}
      onChange=${() => setAdmin(!admin)}
    />
    <fieldset class="inline-fields" hidden=${admin || !sites.length}>
      <legend class="hint">${t(
        "Viewers read a site's reports. Owners also change its settings.",
        "查看者可查看报表；所有者还可修改网站设置。",
      )}</legend>
      ${sites.map(access)}
    </fieldset>
  <//>`;
}

/** @param {{user: import("../types.js").User}} props */
export function Users({ user }) {
  const users = useAnswer(user.admin ? "users" : null);
  const sites = useAnswer("sites");
  if (!user.admin) return html`<${NotFound} />`;

  /** @type {(member?: Member) => (close: () => void) => unknown} */
  const editor = (member) => (close) => {
    const saved = () => {
      close();
      users.reload();
    };
    return html`<${Loaded} answer=${sites}>${() => html`<${Editor} member=${member} sites=${sites.data} saved=${saved} />`}<//>`;
  };
  /** @param {Member} member */
  function row(member) {
    const access = /** @type {ListedSite[]} */ (sites.data ?? [])
      .filter((site) => member.sites[site.id])
      .map((site) => `${site.name} · ${roles()[member.sites[site.id]]}`);
    return html`<li key=${member.id}>
      <div>
        <strong>${member.name}</strong>
        <p class="hint">${member.admin ? t("Administrator", "管理员") : access.join(t("; ", "；")) || t("No sites", "无网站权限")}</p>
      </div>
      ${
        member.id === user.id
          ? html`<span class="badge">${t("You", "你")}</span>`
          : html`<${DialogButton}
            look="icon"
            icon="edit"
            label=${t(`Edit “${member.name}”`, `编辑“${member.name}”`)}
          >${editor(member)}<//>
              <${RemoveButton}
                name=${member.name}
                warning=${t(
                  "The user is signed out, and their API tokens stop working.",
                  "该用户会被强制退出，其 API 令牌同时失效。",
                )}
                action=${() => send("DELETE", `users/${member.id}`).then(users.reload)}
              />`
      }
    </li>`;
  }
  return html`<${Heading} title=${t("Users", "用户管理")}>
      <${DialogButton} look="primary" icon="plus" label=${t("Add a user", "添加用户")}>${editor()}<//>
    <//>
    <section class="card">
      <${Loaded} answer=${users}>${(/** @type {Member[]} */ all) => html`<ul class="items">${all.map(row)}</ul>`}<//>
    </section>`;
}
