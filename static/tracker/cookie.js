/** The cookie through which a site's subdomains share a visitor. Only the collector knows whether a site has one. */

import { attempt } from "./helpers.js";
import { site } from "./tag.js";

const FIELDS = ["user", "labels", "choice", "first", "last", "visitor", "visits"];
export const YEAR = 365 * 86400;

/** @param {string} name a pattern @returns {string} */
export function cookieValue(name) {
  return attempt(() => decodeURIComponent(/** @type {string[]} */ (document.cookie.match(`${name}=([^;]*)`))[1]));
}

/** Empty if there is none. @returns {Cookie} */
export function readCookie() {
  return attempt(() => JSON.parse(cookieValue(`footfall_${site}`))) || {};
}

/** Without `labels`, which name its domain, nothing is written. @param {Cookie} record @param {number} seconds */
export function writeCookie(record, seconds) {
  const labels = /** @type {number} */ (record.labels);
  if (!(labels > 1)) return;
  const value = encodeURIComponent(JSON.stringify(record, FIELDS));
  const domain = location.hostname.split(".").slice(-labels).join(".");
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS and a new browser
  document.cookie = `footfall_${site}=${value};path=/;domain=${domain};max-age=${seconds}`;
}
