/** A titled card of a settings page. */

import { html } from "../../vendor/preact.js";

/** @param {{title: string, about?: unknown, children: unknown}} props */
export const Section = ({ title, about, children }) =>
  html`<section class="card setting" aria-label=${title}>
    <div>
      <h2>${title}</h2>
      ${about && html`<p class="hint">${about}</p>`}
    </div>
    <div class="stack">${children}</div>
  </section>`;
