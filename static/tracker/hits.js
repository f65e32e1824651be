/** Makes hits. Those of one moment leave together, and all wait while a page view waits for its content. */

import { finishWaiting, waiting } from "./content.js";
import { deliver } from "./delivery.js";
import { assign, randomId, secondsSince, soon, text } from "./helpers.js";
import { allowed } from "./permission.js";
import { currentProperties, pageUser } from "./properties.js";
import { site } from "./tag.js";
import { kept, noteActivity, storing, update } from "./visitor.js";

const MOST_HITS = 200;
const OLDEST_SECONDS = 86400;

/** @type {Fields[]} Hits that are not yet queued. */
export const fresh = [];

/**
 * Takes only the fields that it knows: odd input must not cost a hit.
 * @param {string} type @param {Fields} page its `url` and `referrer`, and perhaps another `site` @param {Fields} fields
 */
export function send(type, page, fields) {
  const value = +(text(fields.value) || NaN);
  /** @type {Fields} */
  const hit = assign({ site, type, id: randomId(), sent: Date.now(), props: assign({}, fields.props) }, page);
  ["title", "category", "article", "name", "label"].forEach((name) => {
    hit[name] = text(fields[name]);
  });
  if (value * 0 === 0) hit.value = value; // only a finite number
  if (allowed()) fresh.push(hit);
  soon(flushUnlessWaiting);
  return hit;
}

export function flushUnlessWaiting() {
  if (fresh.length && !waiting) flush();
}

export function flush() {
  finishWaiting();
  const hits = fresh.splice(0);
  if (!allowed()) return;
  // Saved before the hits are completed, since an id that cannot be kept would be a new visitor on each page.
  update(() => hits.some((hit) => hit.type !== "leave") && noteActivity());
  update(() => {
    kept.queue = kept.queue
      .concat(hits.map(complete))
      .filter((hit) => secondsSince(hit.sent) < OLDEST_SECONDS)
      .slice(-MOST_HITS);
  });
  deliver();
}

/** Adds what all hits of this browser carry. @param {Fields} hit */
function complete(hit) {
  if (storing) {
    hit.visitor = kept.visitor;
    hit.visits = kept.visits;
    hit.since = secondsSince(kept.first);
  }
  return assign(hit, {
    title: hit.title || text(document.title),
    screen: `${screen.width}x${screen.height}`,
    language: navigator.language,
    touch: navigator.maxTouchPoints > 1 && /Macintosh/.test(navigator.userAgent),
    webdriver: navigator.webdriver,
    user: pageUser || kept.user || undefined,
    props: currentProperties(hit.props),
  });
}
