/** Events from marked elements, outbound links and downloads. */

import { on } from "./helpers.js";
import { flush, send } from "./hits.js";
import { hasOption } from "./tag.js";
import { page } from "./views.js";

const FILE = /\.(pdf|(doc|xls|ppt)x?|zip|rar|7z|gz|apk|exe|dmg)$/i;

/** @typedef {MouseEvent & {target: Element}} Action */

export function watchClicks() {
  on("click", onAction, window);
  on("auxclick", onAction, window);
  on("submit", onAction, window);
}

/** @param {Action} event */
function onAction(event) {
  if (event.button === 2) return;
  const marked = event.target.closest("[data-footfall-event]");
  if (marked && marked.matches("form") === (event.type === "submit")) sendMarked(marked);
  const link = event.target.closest("a");
  if (link && /^http/.test(link.href) && event.detail < 2) sendOpened(link); // a double click opens a link once
}

/** @param {Element} element */
function sendMarked(element) {
  const fields = /** @type {Fields} */ ({ props: {} });
  [].forEach.call(element.attributes, (/** @type {Attr} */ attribute) => {
    const key = attribute.name.split("data-footfall-")[1];
    if (key) (/^(event|category|label|value)$/.test(key) ? fields : fields.props)[key] = attribute.value;
  });
  fields.name = fields.event;
  send("event", page, fields);
}

/** @param {HTMLAnchorElement} link */
function sendOpened(link) {
  const label = link.origin + link.pathname;
  const isFile = link.matches("[download]") || FILE.test(label);
  if (hasOption("downloads") && isFile) send("event", page, { name: "download", label });
  else if (hasOption("outbound") && link.host !== location.host) send("event", page, { name: "outbound", label });
  if (link.host !== location.host) flush(); // another subdomain needs the cookie, which comes with the first answer
}
