/** Steps through a long answer. The offset lives in the address. */

import { html } from "../../vendor/preact.js";
import { number } from "../format.js";
import { t } from "../preferences.js";
import { go, here, query } from "../router.js";
import { IconButton } from "../ui/forms.js";

/** @param {{size: number, count?: number, more?: boolean}} props */
export function Pager({ size, count = 0, more }) {
  const offset = Number(query().get("offset")) || 0;
  if (!offset && !more) return null;
  /** @param {number} to */
  function turn(to) {
    go(here({ offset: to > 0 ? String(to) : null }));
    scrollTo(0, 0);
  }
  return html`<div class="pager">
    ${count > 0 && html`<span class="hint">${number(offset + 1)}–${number(offset + count)}</span>`}
    <${IconButton}
      icon="back"
      label=${t("Previous rows", "上一页")}
      disabled=${!offset}
      onClick=${() => turn(offset - size)}
    />
    <${IconButton}
      icon="next"
      label=${t("Next rows", "下一页")}
      disabled=${!more}
      onClick=${() => turn(offset + size)}
    />
  </div>`;
}
