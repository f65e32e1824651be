/** A small column chart, whose columns can be links. */

import { html } from "../../vendor/preact.js";

/**
 * @param {object} props
 * @param {{value: number, text: string, tick?: string, link?: string, chosen?: boolean}[]} props.columns
 * @param {string} props.label
 */
export function Columns({ columns, label }) {
  const top = Math.max(...columns.map(({ value }) => value)) || 1;
  return html`<div class="columns" role="group" aria-label=${label}>
    ${columns.map(
      ({ value, text, tick, link, chosen }) =>
        html`<${link ? "a" : "div"}
          href=${link}
          role=${link ? null : "img"}
          aria-label=${text}
          aria-current=${chosen}
          style=${{ "--share": value / top }}
        >
          <span class="tooltip">${text}</span>
          <i></i>
          <small>${tick}</small>
        <//>`,
    )}
  </div>`;
}
