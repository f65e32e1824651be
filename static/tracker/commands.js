/** What pages ask for, by `footfall(…)` and by Tongji's `_hmt.push([…])`. */

import { resolve } from "./address.js";
import { attempt } from "./helpers.js";
import { flushUnlessWaiting, send } from "./hits.js";
import { allowed, setConsent } from "./permission.js";
import { clearProperties, identify, PAGE, setPageUser, setProperty, VISIT, VISITOR } from "./properties.js";
import { shared, site } from "./tag.js";
import { announceSettings, countView, page, setAutomatic, setNextReferrer } from "./views.js";
import { kept, storing, update } from "./visitor.js";

let account = site; // where later hits go
/** @type {Command & Fields} The command being run. Its keys name the other sites that it has reached. */
let running;

/** @param {string} type @param {Fields} fields */
function track(type, fields) {
  const isView = type === "pageview";
  const url = resolve(fields.url || (isView ? location.href : page.url), location.href);
  if (running[account] || (account !== site && shared[account])) return; // another snippet's work
  if (account !== site) running[account] = true;
  if (isView && account === site) countView(url, fields, true);
  else send(type, { site: account, url, referrer: page.referrer }, fields);
}

/** @param {(id: string | null) => any} callback */
function tellVisitor(callback) {
  update(() => {}); // reads the id, or saves a new one
  callback(allowed() && storing ? kept.visitor : null);
}

/** @param {number} scope @returns {(properties: Fields) => void} */
const setProperties = (scope) => (properties) => {
  for (const name in properties) setProperty(name, name, properties[name], scope);
};

/** @param {number} scope @returns {(id: string, value: any) => void} */
const setTag = (scope) => (id, value) => setProperty(`tag${id}`, id, value, scope);

/** @type {Record<string, (...values: any[]) => any>} */
const commands = {
  consent: setConsent,
  identify,
  visitor: tellVisitor,

  _setAutoTracking: setConsent,
  _setAutoPageview: setAutomatic,
  _setAccount: (id) => (account = /^\w{12}$/.test(id) ? id : site), // Baidu's ids have 32 digits
  _setReferrerOverride: setNextReferrer,
  _setUserId: setPageUser,
  _setCustomVar: setProperty,
  _setUserProperty: setProperties(VISITOR),
  _setSessionProperty: setProperties(VISIT),
  _setPageviewProperty: setProperties(PAGE),
  _setUserTag: setTag(VISITOR),
  _setVisitTag: setTag(VISIT),
  _setPageTag: setTag(PAGE),
  _clearUserId: () => identify(),
  _clearUserProperty: () => clearProperties(VISITOR),
  _clearSessionProperty: () => clearProperties(VISIT),
  _clearPageviewProperty: () => clearProperties(PAGE),
  _trackPageview: (url) => track("pageview", { url }),
  _trackEvent: (category, name, label, value) => track("event", { category, name, label, value }),
  _trackCustomEvent: (name, props) => track("event", { name, props }),
  _trackMobConv: (name) => track("event", { category: "conversion", name }),
  _trackOrder: (order) => track("order", { name: order.orderId, value: order.orderTotal }),
};

/** @param {Command} command */
export function isSetting(command) {
  return attempt(() => /^(consent|identify|_clear|_set(?!Acc))/.test(command[0]));
}

/** @param {Command} command */
export function run(command) {
  attempt(() => {
    const name = command[0];
    running = command;
    if (isSetting(command) && commands[name] !== setConsent) {
      flushUnlessWaiting(); // earlier hits go without it
      announceSettings();
    }
    if (/^(pageview|event|order|impression|click)$/.test(name)) track(name, command[1] || {});
    else if (commands[name]) commands[name](command[1], command[2], command[3], command[4]);
    // Tongji's begin with an underscore, and some of them mean nothing here.
    else if (name[0] !== "_") console.warn(`Footfall: unknown command ${name}`);
  });
}
