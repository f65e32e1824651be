/** Whether this browser may be counted: consent, Global Privacy Control, and the owner's `#footfall-off`. */

import { readCookie, writeCookie, YEAR } from "./cookie.js";
import { attempt } from "./helpers.js";
import { hasOption } from "./tag.js";
import { askForLabels } from "./transport.js";

/** @type {string} A router may show one switch under several addresses. */
let lastChoice;

export let consent = !hasOption("consent");

/** @param {any} given */
export function setConsent(given) {
  consent = given;
}

export function allowed() {
  const optedOut = attempt(() => {
    // A choice made on another subdomain is copied, since storage may outlast the cookie.
    if (readCookie().choice) localStorage.footfall = readCookie().choice;
    return localStorage.footfall === "off";
  });
  return !optedOut && consent && !(hasOption("honor-gpc") && navigator.globalPrivacyControl);
}

/**
 * Obeys `#footfall-off` and `#footfall-on`, also after a route or made into one.
 * Returns "on" or "off", if the address has either. @param {string} address
 */
export function obeySwitch(address) {
  return attempt(() => {
    const choice = /** @type {string[]} */ (address.match(/#.*footfall-(on|off)$/))[1];
    if (choice === lastChoice) return choice;
    lastChoice = choice;
    const share = (/** @type {number=} */ labels) => writeCookie({ labels, choice }, YEAR);
    localStorage.footfall = choice;
    if (readCookie().labels) share(readCookie().labels);
    else if (!hasOption("cookieless")) askForLabels(share);
    alert(`Footfall: ${choice} (${choice === "off" ? "不" : ""}统计)`);
    return choice;
  });
}
