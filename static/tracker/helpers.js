/** Small tools that work in every browser that runs ES5. */

/** The action's result, or undefined if it throws: nothing is ever thrown into the page. @param {() => any} action */
export function attempt(action) {
  try {
    return action();
  } catch {}
}

/** Listens before the page's own handlers do. @param {string} type @param {(event: any) => any} listener */
export function on(type, listener, /** @type {EventTarget} */ target) {
  target.addEventListener(type, (event) => attempt(() => listener(event)), true);
}

/**
 * Copies the source's properties, and returns the target.
 * @template {Fields} T @param {T} target @param {any} source
 */
export function assign(target, source) {
  for (const name in source) /** @type {Fields} */ (target)[name] = source[name];
  return target;
}

export function randomId() {
  // Some browsers repeat Math.random, so it is only the last resort.
  return attempt(() => crypto.getRandomValues(new Uint32Array(2)).join("")) || `${Date.now()}${Math.random()}`;
}

/** Never negative, even when the clock is set back. @param {number} time */
export function secondsSince(time) {
  return Math.max(0, (Date.now() - time) / 1000) >>> 0;
}

/**
 * Whatever a page passes, as bounded text or undefined.
 * @param {any} value @param {number} [limit] @returns {string}
 */
export function text(value, limit) {
  return attempt(() => (value.trim ? value : JSON.stringify(value)).slice(0, limit || 300));
}

/** Runs the action once the page's current script has finished. @param {() => any} action */
export function soon(action) {
  attempt(() => Promise.resolve().then(action)) || setTimeout(action);
}
