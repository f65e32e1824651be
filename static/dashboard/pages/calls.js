/** The API calls that servers report: how many, how many failed, and how long they took. */

import { html } from "../../vendor/preact.js";
import { t } from "../preferences.js";
import { Headline } from "../reports/headline.js";
import { List } from "../reports/list.js";
import { Toolbar } from "../reports/toolbar.js";

const METRICS = ["calls", "errors", "p50", "p95"];

/** @param {{view: import("../reports/view.js").View}} props */
export function Calls({ view }) {
  const empty = t(
    "No calls in this period. A back end reports them with a write token, which you can make under Account.",
    "该时段暂无接口调用。后端可使用上报令牌发送调用记录，令牌在“账户”页面创建。",
  );
  const tabs = [
    { by: "interface", label: t("By interface", "按接口"), empty },
    { by: "day", label: t("By day", "按日期"), sort: "-day" },
  ];
  return html`<${Toolbar} view=${view} />
    <div class="panels">
      <${Headline} view=${view} metrics=${METRICS} />
      <${List}
        wide
        exact
        view=${view}
        name="calls"
        title=${t("Calls", "接口调用")}
        tabs=${tabs}
        metrics=${METRICS}
        limit=${15}
      />
    </div>`;
}
