/** Text to copy: a tag, a link or a token. */

import { html, useRef, useState } from "../../vendor/preact.js";
import { t } from "../preferences.js";
import { Icon } from "./icons.js";

/** @param {{text: string}} props */
export function Snippet({ text }) {
  const code = useRef(/** @type {HTMLElement | null} */ (null));
  const [copied, setCopied] = useState("");
  function copy() {
    // `navigator.clipboard` is missing on plain HTTP, where many new installs are first opened.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    if (document.execCommand("copy")) setCopied(text);
  }
  return html`<div class="snippet">
    <code ref=${code}>${text}</code>
    <button type="button" class="button" onClick=${copy} onBlur=${() => setCopied("")} aria-live="polite">
      <${Icon} name=${copied === text ? "check" : "copy"} />
      ${copied === text ? t("Copied", "已复制") : t("Copy", "复制")}
    </button>
  </div>`;
}
