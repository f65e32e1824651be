/** The filters that the reader or the site has saved, and the form that saves those in force. */

import { html } from "../../vendor/preact.js";
import { send, useAnswer } from "../api.js";
import { t } from "../preferences.js";
import { Check, Field, Form, RemoveButton } from "../ui/forms.js";
import { Loaded } from "../ui/states.js";
import { address, readFilters, writeFilter } from "./view.js";

/** @typedef {{id: string, name: string, filters: string[], shared: boolean}} Saved */

/** @param {{view: import("./view.js").View, close: () => void}} props */
export function SavedFilters({ view, close }) {
  const path = `sites/${view.site.id}/filters`;
  const answer = useAnswer(path);
  const isOwner = view.site.role === "owner";
  if (!view.filters.length && answer.data?.length === 0) return null;

  /** @param {FormData} fields @param {HTMLFormElement} form */
  async function save(fields, form) {
    const filters = view.filters.map(writeFilter);
    await send("POST", path, { name: fields.get("name"), filters, shared: fields.has("shared") });
    form.reset();
    answer.reload();
  }
  /** @param {Saved} saved */
  const row = ({ id, name, filters, shared }) =>
    html`<li class="spread" key=${id}>
      <span>
        <a class="link" href=${address({ ...view, filters: readFilters(filters) }, { offset: null })} onClick=${close}>${name}</a>
        ${" "}${shared && html`<span class="badge">${t("Everyone's", "全站共用")}</span>`}
      </span>
      ${
        (isOwner || !shared) &&
        html`<${RemoveButton}
          name=${name}
          warning=${t("Only the saved filter is deleted.", "只删除这项已保存的筛选。")}
          action=${() => send("DELETE", `${path}/${id}`).then(answer.reload)}
        />`
      }
    </li>`;
  const title = t("Saved filters", "已保存的筛选");
  return html`<hr />
    <section class="stack" aria-label=${title}>
      <h3>${title}</h3>
      <${Loaded} answer=${answer}>${(/** @type {Saved[]} */ all) => html`<ul>${all.map(row)}</ul>`}<//>
      ${
        view.filters.length > 0 &&
        html`<${Form} action=${save} look="" submit=${t("Save", "保存")}>
          <${Field} name="name" label=${t("Save the filters in force as", "将当前筛选保存为")} maxlength="200" required />
          ${isOwner && html`<${Check} name="shared" label=${t("For everyone on this site", "供本站所有成员使用")} />`}
        <//>`
      }
    </section>`;
}
