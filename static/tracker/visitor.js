/** What is remembered of the visitor: in localStorage, and partly in the cookie of a site that has one. */

import { cookieValue, readCookie, writeCookie, YEAR } from "./cookie.js";
import { assign, attempt, randomId, secondsSince } from "./helpers.js";
import { allowed } from "./permission.js";
import { hasOption, site } from "./tag.js";

const IDLE_SECONDS = 1800;

/** False in cookieless mode, and once storage has failed. */
export let storing = !hasOption("cookieless");

/** @type {Kept} */
export const kept = { visitor: randomId(), first: Date.now(), last: 0, visits: 0, queue: [] };

/** @type {(() => any)[]} */
const changes = [];

/**
 * Makes the change at once, or else when there is permission. It reads before it writes, because other
 * tabs and subdomains share the record. @param {() => any} change
 */
export function update(change) {
  changes.push(change);
  if (!allowed()) return;
  if (storing) load();
  changes.splice(0).forEach((change) => {
    change();
  });
  if (storing) save();
}

function save() {
  writeCookie(kept, YEAR);
  kept.labels = readCookie().labels; // a browser may refuse it
  storing = attempt(() => (localStorage[`footfall:${site}`] = JSON.stringify(kept)));
}

function load() {
  const cookie = readCookie();
  attempt(() => assign(kept, JSON.parse(localStorage[`footfall:${site}`])));
  if (/** @type {number} */ (cookie.visits) > kept.visits) kept.visit = {};
  // If the cookie has expired, its user may have signed out on another subdomain since.
  if (kept.labels) kept.user = "";
  kept.labels = kept.choice = undefined;
  assign(kept, cookie);
}

/**
 * Follows the collector, which says how many labels of this host the site's hosts share. Call within `update`.
 * @param {number} labels
 */
export function setCookieLabels(labels) {
  if (kept.labels !== labels) writeCookie(readCookie(), 0); // removes it
  kept.labels = labels;
}

/** Call within `update`. */
export function noteActivity() {
  if (storing && !kept.visits) attempt(inheritFromTongji);
  if (secondsSince(kept.last) > IDLE_SECONDS) {
    kept.visits++;
    kept.visit = {};
  }
  kept.last = Date.now();
}

/** Tongji's cookie lists the starts of recent visits, oldest first, in seconds or milliseconds. */
function inheritFromTongji() {
  const starts = /** @type {string[]} */ (cookieValue("Hm_lvt_\\w+").match(/\b\d{10}/g));
  starts.forEach((start) => {
    if (secondsSince(+start * 1000) <= IDLE_SECONDS) return; // this very visit, where both scripts run
    if (!kept.visits) kept.first = +start * 1000;
    kept.visits++;
  });
}
