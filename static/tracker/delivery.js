/** A hit stays queued until the collector answers for it. The server drops repeats of its id. */

import { secondsSince } from "./helpers.js";
import { allowed } from "./permission.js";
import { shared, site } from "./tag.js";
import { isTemporary, transmit } from "./transport.js";
import { kept, setCookieLabels, update } from "./visitor.js";

const BATCH_CHARACTERS = 15000; // keepalive requests get 64 KB in all, and a character takes up to three bytes
const FIRST_PAUSE = 2000;
const LONG_PAUSE = 200000;

/** @type {Record<string, boolean>} The ids of hits that are on their way. */
const sending = {};
let pause = FIRST_PAUSE;
let retryTimer = 0;

export function deliver() {
  let size = 0;
  const batch = kept.queue.filter(
    (hit) => !sending[hit.id] && size < BATCH_CHARACTERS && (size += JSON.stringify(hit).length),
  );
  if (!size || !allowed()) return;
  batch.forEach((hit) => {
    sending[hit.id] = true;
    hit.age = secondsSince(hit.sent);
  });
  transmit(batch, (labels, status) => {
    batch.forEach((hit) => {
      sending[hit.id] = !isTemporary(status);
    });
    if (isTemporary(status)) retry();
    else finish(batch, labels, status);
  });
}

function retry() {
  if (pause < LONG_PAUSE) pause *= 2;
  clearTimeout(retryTimer);
  retryTimer = setTimeout(deliver, pause * Math.random());
}

/** @param {Fields[]} batch @param {number} labels @param {number} status */
function finish(batch, labels, status) {
  pause = FIRST_PAUSE;
  update(() => {
    batch.forEach((answered) => {
      kept.queue = kept.queue.filter((hit) => hit.id !== answered.id);
      if (answered.type === "pageview" && shared.stored === 0) shared.stored = Date.now();
    });
    // The answer speaks of the last hit's site, and only if no hit was refused.
    if (/** @type {Fields} */ (batch.pop()).site === site && (status === 200 || status === 204))
      setCookieLabels(labels);
  });
  deliver();
}
