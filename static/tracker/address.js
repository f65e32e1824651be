/** Reads and joins addresses. */

import { attempt, text } from "./helpers.js";

export const LONGEST_URL = 2000;

/** The page's address, without a `#footfall-on` that its router has made into a route. */
export function currentAddress() {
  return text(location.href.replace(/#!?\/footfall-(on|off)$/, ""), LONGEST_URL);
}

/** The full address that a link on the page `base` would open. @param {string} reference @param {string} base */
export function resolve(reference, base) {
  // Old browsers have no URL class.
  const inherited = () => base.match(/\/\//.test(reference) ? /^/ : reference[0] === "/" ? /^.*?\/\/[^/]*/ : /.*\//);
  return text(attempt(() => new URL(reference, base).href) || inherited() + reference, LONGEST_URL);
}

/**
 * An address without its origin and anchor. Fragments like `#/a` and `#!/a` are routes, and stay.
 * @param {string} address
 */
export function routeOf(address) {
  return address.replace(/^.*?\/\/[^/]*|#(?!!?\/.).*/g, "");
}

/** @param {string} route */
export function withoutQuery(route) {
  return route.replace(/\?[^#]*/g, "");
}
