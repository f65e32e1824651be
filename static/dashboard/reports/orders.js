/** The largest orders, which an owner can strike. A site without orders sees nothing of it. */

import { html, useState } from "../../vendor/preact.js";
import { send, useAnswer } from "../api.js";
import { t } from "../preferences.js";
import { RemoveButton, withValue } from "../ui/forms.js";
import { Bars, MoreLink } from "./list.js";
import { address, narrowed, question } from "./view.js";

const METRICS = ["revenue"];

/** @param {{view: import("./view.js").View, struck: () => void}} props */
export function Orders({ view, struck }) {
  const [search, setSearch] = useState("");
  const asked = { by: "order", metrics: METRICS.join(), limit: "10", totals: "0", search: search || null };
  /** @type {import("../types.js").Row[]} */
  const rows = useAnswer(question(view, "report", asked)).data?.rows ?? [];
  const [shown, setShown] = useState(false); // it stays while a search finds nothing
  if (rows.length && !shown) setShown(true);
  if (!rows.length && !shown) return null;

  /** @param {string} id */
  const strike = (id) =>
    id &&
    html`<${RemoveButton}
      verb=${t("Strike", "作废")}
      name=${id}
      warning=${t(
        "The order leaves revenue, orders and conversions. This cannot be undone.",
        "该订单将不再计入订单金额、订单数和转化。此操作不能撤销。",
      )}
      action=${() => send("POST", `sites/${view.site.id}/struck-orders`, { id }).then(struck)}
    />`;
  const [title, find] = [t("Largest orders", "大额订单"), t("Find an order id", "查找订单号")];
  return html`<section class="card stack goals" aria-label=${title}>
    <div class="heading">
      <h2>${title}</h2>
      <input type="search" aria-label=${find} placeholder=${find} onChange=${withValue((id) => setSearch(id.trim()))} />
    </div>
    <${Bars}
      catalog=${view.catalog}
      by="order"
      metrics=${METRICS}
      rows=${rows}
      link=${(/** @type {string} */ id) => address(narrowed(view, "order", id))}
      extra=${view.site.role === "owner" && strike}
    />
    <div class="spread"><span></span><${MoreLink} view=${view} by="order" metrics=${METRICS} /></div>
  </section>`;
}
