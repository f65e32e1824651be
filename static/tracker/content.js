/** Gives a page view its title and article, which an app renders some time after it changes the route. */

import { attempt, on, text } from "./helpers.js";

const STEP = 100;
const USUAL_WAIT = 1000;
const LONGEST_WAIT = 3000;

/** @type {Fields | undefined} The view that waits for its content. Later hits wait behind it. */
export let waiting;

/** @type {Fields} What the previous view showed. */
let previous = {};
/** @type {Fields | undefined} The last look. When the next view ends the wait, the page may already show that. */
let latest;

/** A mark on the page's article, or else on its nearest ancestor that has it. @param {string} name */
function mark(name) {
  const read = () => /** @type {any} */ (document.querySelector("[data-footfall-read]"));
  return attempt(() => text(read().closest(`[data-footfall-${name}]`).getAttribute(`data-footfall-${name}`)));
}

/** @returns {Fields} */
function look() {
  return { title: text(document.title), article: mark("read"), category: mark("category") };
}

/**
 * Calls `done` when the view can be sent, which may be at once.
 * @param {Fields} view
 * @param {boolean} isFirst whether the page was just loaded or restored
 * @param {boolean} isEarly whether the route may be yet to come
 * @param {() => any} done
 */
export function waitForContent(view, isFirst, isEarly, done) {
  let waited = 0;
  let timer = 0;
  const check = () => {
    clearTimeout(timer);
    if (waiting !== view) return;
    latest = look();
    const isOld = latest.title === previous.title || (latest.article && latest.article === previous.article);
    // Most apps mount on one of these two, and render even their first page late.
    const isApp = !isFirst || document.querySelector("#app,#root");
    const patience = isOld || isEarly ? LONGEST_WAIT : isApp ? USUAL_WAIT : 0;
    if (document.readyState === "loading" || waited < patience) {
      timer = setTimeout(check, STEP);
    } else {
      finishWaiting();
      done();
    }
    waited += STEP;
  };
  if (isFirst) {
    previous = {};
    on("readystatechange", check, window);
  }
  waiting = view;
  check();
  latest = undefined; // the app has had no time at all yet
}

/** Describes the waiting view by what there is. */
export function finishWaiting() {
  if (!waiting) return;
  const shown = latest || look();
  for (const name in shown) {
    // An article that is still there, as under a virtual page, has had its read.
    if (name === "title" || shown.article !== previous.article) waiting[name] = waiting[name] || shown[name];
  }
  previous = shown;
  waiting = undefined;
}
