/** Notices when an app changes the address. */

import { routeOf, withoutQuery } from "./address.js";
import { attempt, on } from "./helpers.js";
import { obeySwitch } from "./permission.js";
import { countAutomatic, countOpenPage } from "./views.js";

let lastAddress = location.href;
let lastRoute = routeOf(lastAddress);

/** @param {string} how "push", "replace" or "traverse". If that is unknown, "replace" counts only a new path. */
export function checkRoute(how) {
  const before = lastRoute;
  if (location.href === lastAddress) return;
  lastAddress = location.href;
  if (obeySwitch(lastAddress)) return countOpenPage();
  if (/^#[^!/]/.test(location.hash) && before.indexOf(`${routeOf(lastAddress)}#`) === 0) return; // an anchor
  lastRoute = routeOf(lastAddress);
  const moved = how === "replace" ? withoutQuery(before) !== withoutQuery(lastRoute) : before !== lastRoute;
  if (moved) countAutomatic(how === "traverse");
}

export function watchRoutes() {
  ["push", "replace"].forEach((how) => {
    const method = /** @type {"pushState" | "replaceState"} */ (`${how}State`);
    const original = history[method];
    if (!original) return;
    history[method] = function () {
      original.apply(history, /** @type {any} */ (arguments));
      attempt(() => checkRoute(how));
    };
  });
  on("popstate", () => checkRoute("traverse"), window);

  // A router may have kept the original methods. New browsers tell all the same, and in others its rendering does.
  attempt(() => on("currententrychange", (event) => checkRoute(event.navigationType), window.navigation));
  attempt(() =>
    new MutationObserver(() => checkRoute("replace")).observe(document, { subtree: true, childList: true }),
  );
}
