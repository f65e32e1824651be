/** The address bar is the dashboard's state: this module reads it, changes it and follows links. */

/** Where Footfall is mounted, with any sub-path. */
export const root = new URL("../../", import.meta.url);

/** @typedef {Record<string, string | string[] | null>} Changes Query parameters to set; null removes one. */

/** The path below the root, in segments. */
export const segments = () => location.pathname.slice(root.pathname.length).split("/").filter(Boolean);

export const query = () => new URLSearchParams(location.search);

/** The key of the share link that this page was opened by, if any. */
export const shareKey = segments()[0] === "share" ? segments()[1] : undefined;

/** @param {string} path */
export const at = (path) => root.pathname + path;

/** @param {Changes} changes */
export function search(changes, params = new URLSearchParams()) {
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values ?? []].flat()) params.append(name, value);
  }
  const text = params.toString();
  return text && `?${text}`;
}

/**
 * This page's address, with some parameters changed.
 * @param {Changes} changes
 */
export const here = (changes) => location.pathname + search(changes, query());

/** Asks for the page to be drawn again. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** @param {string} address */
export function go(address, { replace = false } = {}) {
  const page = () => [location.pathname, query().get("page")].join();
  const before = page();
  history[replace ? "replaceState" : "pushState"](null, "", address);
  if (page() !== before) scrollTo(0, 0);
  redraw();
}

/** @param {MouseEvent} event */
function follow(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  const modified = event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || modified || link.target || link.download || !link.href.startsWith(root.href)) return;
  event.preventDefault();
  go(link.href, { replace: "replace" in link.dataset });
}

addEventListener("click", follow);
addEventListener("popstate", redraw);
