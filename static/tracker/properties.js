/** The user id and the properties that ride on hits. */

import { assign, text } from "./helpers.js";
import { kept, noteActivity, update } from "./visitor.js";

/** Tongji's scopes. */
export const VISITOR = 1;
export const VISIT = 2;
export const PAGE = 3;

const MOST_PROPERTIES = 100;

/** @type {Fields} Like the other scopes, it maps a slot to `{name: value}`. */
let pageProperties = {};
/** @type {string} The user of this page only, by Tongji's `_setUserId`. */
export let pageUser;

/** @param {any} scope @param {(slots: Fields) => Fields} change */
function changeScope(scope, change) {
  const key = /** @type {const} */ (["", "always", "visit"])[scope];
  if (key) {
    update(() => {
      noteActivity(); // or the next hit would begin a visit, and drop what was set for it
      kept[key] = change(kept[key] || {});
    });
  } else {
    pageProperties = change(pageProperties);
  }
}

/** @param {any} slot @param {string} name @param {any} value @param {any} scope */
export function setProperty(slot, name, value, scope) {
  changeScope(scope, (slots) => {
    slots[slot] = {};
    slots[slot][name] = text(value);
    return slots;
  });
}

/** @param {number} scope */
export function clearProperties(scope) {
  changeScope(scope, () => ({}));
}

/** Until sign-out, which is an id of null. @param {any} [id] */
export function identify(id) {
  pageUser = "";
  update(() => (kept.user = text(id) || ""));
}

/** @param {any} id */
export function setPageUser(id) {
  pageUser = text(id);
}

/** Those of every scope, and then the hit's own. @param {Fields} own */
export function currentProperties(own) {
  /** @type {Fields} */
  const slots = assign(assign(assign({}, kept.always), kept.visit), pageProperties);
  const all = /** @type {Fields} */ ({});
  for (const slot in slots) assign(all, slots[slot]);
  const props = /** @type {Fields} */ ({});
  Object.keys(assign(all, own))
    .slice(-MOST_PROPERTIES)
    .forEach((name) => {
      props[text(name)] = text(all[name]);
    });
  return props;
}
