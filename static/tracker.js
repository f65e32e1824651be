/**
 * The tracker, as docs/tracking.md and docs/tongji.md describe it. Its build is ES5, and 4,608 bytes gzipped at most.
 * A command becomes a hit in tracker/commands.js, views.js and hits.js, and leaves by delivery.js and transport.js.
 */

import { watchClicks } from "./tracker/clicks.js";
import { isSetting, run } from "./tracker/commands.js";
import { attempt, on } from "./tracker/helpers.js";
import { flush } from "./tracker/hits.js";
import { consent, obeySwitch } from "./tracker/permission.js";
import { checkRoute, watchRoutes } from "./tracker/routes.js";
import { shared, site } from "./tracker/tag.js";
import { countAutomatic, countOpenPage, reportTime } from "./tracker/views.js";

/** Hears later pushes and passes them on, for Baidu's script or a second snippet. @param {Command[]} queue */
function listen(queue) {
  const push = queue.push;
  queue.push = function () {
    checkRoute("replace");
    [].forEach.call(arguments, (command) => {
      run(command);
      countOpenPage();
    });
    return push.apply(queue, /** @type {any} */ (arguments));
  };
  return queue;
}

/**
 * Queued settings come before the first view, and hits after it. A hit queued before consent is run in its turn,
 * and so refused. @param {Command[]} tongjis
 */
function runQueued(tongjis) {
  // The order between the two queues is unknown, so consent in one holds for all of the other.
  const queued = shared.some((command) => command[0] === "consent") ? shared.concat(tongjis) : tongjis.concat(shared);
  const later = queued.filter((command) => {
    if (consent && !isSetting(command)) return true;
    run(command);
    return false;
  });
  countOpenPage();
  later.forEach(run);
}

/** @param {Event} event */
function onVisibility(event) {
  reportTime(event.type === "pagehide");
  flush();
}

function start() {
  // A hash router may already have replaced the address that was opened.
  attempt(() => obeySwitch(performance.getEntries()[0].name));
  obeySwitch(location.href);

  let hmt = listen((window._hmt = window._hmt || []));
  listen(shared);
  // Baidu's script replaces `_hmt` as it runs, and its load event follows at once.
  on("load", () => hmt !== window._hmt && (hmt = listen(window._hmt)), document);
  on("online", flush, window);
  on("pageshow", (event) => event.persisted && countAutomatic(true), window);
  on("pagehide", onVisibility, window);
  on("visibilitychange", onVisibility, window);
  watchRoutes();
  watchClicks();
  runQueued([].slice.call(hmt));
}

window.footfall = function () {
  shared.push(/** @type {any} */ (arguments));
};
// Saved pages are not counted. Apps show their own under schemes such as `capacitor:`.
if (!shared[site] && /^(?!file|content)\w+:\//.test(location.href)) {
  shared[site] = true;
  shared.site = shared.site || site;
  if (document.prerendering) on("prerenderingchange", start, document);
  else start();
}
