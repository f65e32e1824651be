/** Page views, and the time that each was visible. */

import { currentAddress, LONGEST_URL } from "./address.js";
import { finishWaiting, waitForContent, waiting } from "./content.js";
import { attempt, secondsSince, soon, text } from "./helpers.js";
import { flush, flushUnlessWaiting, fresh, send } from "./hits.js";
import { allowed } from "./permission.js";
import { clearProperties, PAGE } from "./properties.js";
import { shared, site } from "./tag.js";
import { isTwin } from "./twins.js";

const LONG_READ = 25 * 60 * 1000; // the server drops a leave that comes 30 minutes after the last hit

/** The page that hits belong to. */
export const page = { url: currentAddress(), referrer: text(document.referrer, LONGEST_URL) };

let automatic = true;
/** @type {string | undefined} */
let nextReferrer;
/** @type {Fields | undefined} The open page's view, if it was counted. */
let view;
/** @type {boolean | undefined} Whether the page pushed that view. Undefined once its twin has come. */
let wasPushed;
/** @type {(() => void) | undefined} Counts the last view that came without permission. */
let countMissed;

/** @type {boolean} Whether the next leave is sent even if it has no seconds. */
let owesLeave;
/** @type {number} When the time that is not yet reported began; 0 while the page is hidden. */
let shownAt;
/** @type {number} */
let longReadTimer;

/** @param {any} wanted */
export function setAutomatic(wanted) {
  automatic = wanted;
}

/** @param {string} address */
export function setNextReferrer(address) {
  nextReferrer = text(address, LONGEST_URL);
}

/** At the start, and whenever permission may have come. */
export function countOpenPage() {
  if (!view) countAutomatic(attempt(() => performance.navigation.type > 0));
  if (!view && countMissed) countMissed();
}

/** @param {boolean} reload whether the page was reloaded, or reached by Back or Forward */
export function countAutomatic(reload) {
  if (automatic) countView(currentAddress(), {}, false, reload);
}

/**
 * @param {string} url @param {Fields} fields
 * @param {boolean} pushed whether the page asked for it @param {boolean} [reload]
 */
export function countView(url, fields, pushed, reload) {
  if (!allowed()) {
    view = undefined;
    countMissed = () => countView(url, fields, pushed);
  } else if (view && wasPushed === !pushed && isTwin(view, url, pushed)) {
    wasPushed = undefined;
    if (!pushed && waiting) view.url = page.url = url; // so that a page has one path, whichever twin comes first
  } else {
    const isFirst = !view || (!pushed && url === page.url);
    endView(pushed);
    page.url = url;
    page.referrer = nextReferrer ?? page.referrer;
    nextReferrer = undefined;
    wasPushed = pushed;
    shared.stored = 0;

    view = send("pageview", page, fields);
    view.reload = reload;
    waitForContent(view, isFirst, pushed && automatic, () => soon(flushUnlessWaiting));
    owesLeave = true;
    if (document.hidden) reportTime();
    clearTimeout(longReadTimer);
    longReadTimer = setTimeout(reportTime, LONG_READ);
  }
}

/** Sends all that belongs to the view before. @param {boolean} keepsProperties */
function endView(keepsProperties) {
  if (shared.onview) shared.onview(site);
  finishWaiting();
  reportTime();
  if (!view) return;
  flush();
  page.referrer = page.url;
  if (!keepsProperties) clearProperties(PAGE);
}

/** Sends the visible time since the last leave, and starts the clock again. @param {boolean} [isClosing] */
export function reportTime(isClosing) {
  const seconds = shownAt ? secondsSince(shownAt - 500) : 0; // rounded
  shownAt = isClosing || document.hidden ? 0 : Date.now();
  if (view && (seconds || owesLeave)) send("leave", page, { title: view.title }).seconds = seconds;
  owesLeave = false;
}

/** A user id or property needs a hit to ride on. If the page's script makes no other, that is a leave. */
export function announceSettings() {
  soon(() => {
    if (fresh.length) return;
    owesLeave = true;
    reportTime();
  });
}
