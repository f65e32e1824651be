/** The ways to the collector: fetch, a beacon and the pixel. */

import { resolve } from "./address.js";
import { attempt } from "./helpers.js";
import { endpoint, site } from "./tag.js";

const NO_ANSWER = 500;
const LONGEST_ADDRESS = 8000; // proxies refuse longer request lines

/** Whether the status asks for another attempt later. @param {number} status */
export function isTemporary(status) {
  return status === 408 || status === 429 || status >= 500;
}

/** @param {Fields[]} hits @param {OnAnswer} done */
export function transmit(hits, done) {
  const body = JSON.stringify(hits);
  const usePixels = () => sendPixels(JSON.parse(body), done);
  const onResponse = (/** @type {Response} */ response) =>
    done(+(/** @type {string} */ (response.headers.get("footfall-labels"))), response.status);
  // A beacon proves nothing, so it only backs up a fetch that is missing or would die with the page.
  if (!attempt(() => "keepalive" in Request.prototype && fetch)) attempt(() => navigator.sendBeacon(endpoint, body));
  const post = () => fetch(endpoint, { method: "POST", body, keepalive: body.length < 20000 });
  if (!attempt(() => post().then(onResponse, usePixels))) usePixels();
}

/** One after another, as long as the collector answers. @param {Fields[]} hits @param {OnAnswer} done */
function sendPixels(hits, done) {
  const hit = /** @type {Fields} */ (hits.shift());
  const pair = (/** @type {string} */ name) => attempt(() => `${name}=${encodeURIComponent(hit[name])}`);
  const address = () => `${endpoint}.gif?${Object.keys(hit).map(pair).join("&")}`;
  hit.props = JSON.stringify(hit.props);
  if (address().length > LONGEST_ADDRESS) hit.props = "{}";
  loadImage(address(), (labels, status) =>
    hits.length && !isTemporary(status) ? sendPixels(hits, done) : done(labels, status),
  );
}

/** For a browser that sends no hits, whose answers would tell it. @param {OnAnswer} done */
export function askForLabels(done) {
  loadImage(resolve(`domain.gif?site=${site}&host=${location.hostname}`, endpoint), done);
}

/**
 * A script cannot read an image's headers, so its width tells the labels.
 * @param {string} address @param {OnAnswer} done
 */
function loadImage(address, done) {
  const image = new Image();
  // Browsers load a GIF whatever its status, which only Resource Timing shows.
  const status = () => attempt(() => performance.getEntriesByName(image.src)[0].responseStatus) || 200;
  image.onload = () => done(image.width, status());
  image.onerror = () => done(0, NO_ANSWER);
  image.crossOrigin = /** @type {any} */ (""); // anonymous
  image.src = address;
}
