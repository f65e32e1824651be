/** Many apps push a page view for each route, which the tracker counts too. Such twins are one view. */

import { routeOf, withoutQuery } from "./address.js";
import { secondsSince } from "./helpers.js";

const CLOSE_SECONDS = 3;

/**
 * Whether a new view names the same page as the current one. One of the two is pushed, the other automatic.
 * @param {Fields} view @param {string} url @param {boolean} pushed whether the new one is
 */
export function isTwin(view, url, pushed) {
  const real = routeOf(pushed ? view.url : url);
  const named = routeOf(pushed ? url : view.url);
  // `/b` may name `/app/b`, without the app's base. But that may also be chance, unless the two come close together.
  const isClose = secondsSince(view.sent) < CLOSE_SECONDS;
  const inApp = (/** @type {string} */ route) => (isClose ? route.slice(-named.length) : route.split(/#!?/)[1]);
  return [real, withoutQuery(real)].some((route) => route === named || inApp(route) === named);
}
