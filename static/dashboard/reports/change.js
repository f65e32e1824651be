/** How a figure moved against the earlier period. */

import { html } from "../../vendor/preact.js";
import { percent } from "../format.js";
import { t } from "../preferences.js";
import { Icon } from "../ui/icons.js";

const LESS_IS_BETTER = ["bounce_rate", "exit_rate", "errors", "p50", "p95"];

/** @param {{name: string, now?: number | null, before?: number | null}} props */
export function Change({ name, now, before }) {
  if (!before || typeof now !== "number") return null;
  const ratio = (now - before) / Math.abs(before);
  if (Math.abs(ratio) < 0.001) return html`<span class="change">0%</span>`;
  const up = ratio > 0;
  return html`<span class="change ${up === LESS_IS_BETTER.includes(name) ? "worse" : "better"}">
    <${Icon} name=${up ? "up" : "down"} />
    <span class="unseen">${up ? t("up", "上升") : t("down", "下降")}</span>
    ${percent(Math.abs(ratio))}
  </span>`;
}
