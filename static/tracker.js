// The tracker, as docs/tracking.md and docs/tongji.md describe it. It must fit in 4,608 bytes gzipped.
(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const options = script.dataset;
  const site = options.site || script.src.split("?")[1];
  const endpoint = new URL(options.endpoint || "hit", script.src);
  const now = Date.now;
  const json = JSON.stringify;

  window._footfall ||= [];
  const shared = window._footfall;
  window.footfall = (...command) => shared.push(command);
  if (shared[site] || !/^http/.test(location.href)) return;
  shared[site] = true;
  shared.site ||= site;

  /** Nothing is ever thrown into the page. @param {() => any} action */
  const attempt = (action) => {
    try {
      return action();
    } catch {}
  };
  /** @param {string} type @param {(event: any) => any} listener @param {EventTarget} target */
  const on = (type, listener, target = window) =>
    target.addEventListener(type, (event) => attempt(() => listener(event)), true);
  const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("");
  /** Never negative, even when the clock is set back. @param {number} time */
  const secondsSince = (time) => Math.max(0, (now() - time) / 1000) >>> 0;
  /** Whatever a page passes, as bounded text or nothing. @param {any} value @returns {string} */
  const text = (value, limit = 300) => attempt(() => (value.trim ? value : json(value)).slice(0, limit));

  // ---- Permission and storage

  let consent = !("consent" in options);
  let storing = !("cookieless" in options);
  /** @type {Kept} */
  let kept = { visitor: randomId(), first: now(), last: 0, visits: 0, queue: [] };

  const allowed = () =>
    !attempt(() => {
      if (/^#footfall-o(n|ff)$/.test(location.hash)) localStorage.footfall = location.hash.slice(10);
      return localStorage.footfall === "off";
    }) &&
    consent &&
    !("honorGpc" in options && navigator.globalPrivacyControl);

  /** Reads before every write, because other tabs share the record. @param {() => any} change */
  const update = (change) => {
    if (storing) attempt(() => (kept = { ...kept, ...JSON.parse(localStorage[`footfall:${site}`]) }));
    change();
    storing &&= attempt(() => (localStorage[`footfall:${site}`] = json(kept)));
  };

  // ---- Delivery: a hit stays queued until it is answered. The server drops repeats of its id.

  const /** @type {Fields} */ sending = {};
  let retryDelay = 2000;
  let retryTimer = 0;

  /** Whether the status asks for another attempt later. @param {number} status */
  const isTemporary = (status) => status === 408 || status === 429 || status >= 500;

  /** Browsers load a GIF whatever its status, which only Resource Timing shows. @param {Fields} hit */
  const sendPixel = (hit) =>
    new Promise((resolve) => {
      const image = new Image();
      const address = (props = {}) => `${endpoint}.gif?${new URLSearchParams({ ...hit, props: json(props) })}`;
      image.onload = () => resolve(!isTemporary(performance.getEntriesByName(image.src)[0]?.responseStatus));
      image.onerror = () => resolve(false);
      image.crossOrigin = "anonymous";
      image.src = address(hit.props)[8000] ? address() : address(hit.props); // proxies refuse longer lines
    });

  const deliver = async () => {
    // Browsers give keepalive requests 64 KB in all, and a character takes up to three bytes.
    let size = 0;
    const batch = kept.queue.filter((hit) => !sending[hit.id] && size < 15000 && (size += json(hit).length));
    if (!size || !allowed()) return;
    const body = json(batch.map((hit) => ({ ...hit, age: secondsSince(hit.sent) })));
    let answered = true;
    for (const hit of batch) sending[hit.id] = true;
    // A beacon proves nothing, so it only backs up a fetch that is missing or would die with the page.
    const fragile = !window.fetch || !(shownAt || "keepalive" in Request.prototype);
    if (fragile) attempt(() => navigator.sendBeacon(endpoint, body));
    try {
      const response = await fetch(endpoint, { method: "POST", body, keepalive: size < 20000 });
      answered = !isTemporary(response.status);
    } catch {
      for (const hit of JSON.parse(body)) answered &&= await sendPixel(hit);
    }
    if (answered) {
      shared.stored ||= now();
      retryDelay = 2000;
      update(() => (kept.queue = kept.queue.filter((hit) => !body.includes(hit.id))));
      deliver();
    } else {
      for (const hit of batch) sending[hit.id] = false;
      if (retryDelay < 200000) retryDelay *= 2;
      clearTimeout(retryTimer);
      retryTimer = setTimeout(flush, retryDelay * Math.random());
    }
  };

  // ---- Hits

  /** @type {Fields[]} Hits of this moment, which leave together. */
  const fresh = [];
  /** @type {Fields[]} Custom variables by Tongji's scopes: 1 visitor, 2 visit, 3 page. */
  const scopes = [{}, {}, {}, {}];
  let held = 0; // nonzero while hits wait for the page to get its title and content
  let /** @type {string} */ user;

  /** @param {Fields} hit */
  const complete = (hit) => {
    /** @type {HTMLElement | false | null} */
    const read = hit.type === "pageview" && document.querySelector("[data-footfall-read]");
    const marks = read ? read.dataset : {};
    const variables = Object.values({ ...kept.always, ...kept.visit, ...scopes[3] });
    const /** @type {Fields} */ props = {};
    for (const [name, value] of Object.entries(Object.assign({}, ...variables, hit.props)).slice(-100)) {
      props[text(name)] = text(value);
    }
    return {
      ...hit,
      ...(storing && { visitor: kept.visitor, visits: kept.visits, since: secondsSince(kept.first) }),
      id: randomId(),
      sent: now(),
      screen: `${screen.width}x${screen.height}`,
      language: navigator.language,
      title: text(hit.title || document.title),
      category: text(hit.category ?? marks.footfallCategory),
      article: text(hit.article ?? marks.footfallRead),
      user,
      props,
    };
  };

  const flush = () => {
    const hits = fresh.splice(0);
    clearTimeout(held);
    held = 0;
    if (!allowed()) return;
    // Saved before the hits are made, since an id that cannot be kept would be a new visitor on each page.
    update(() => {
      if (hits.some((hit) => hit.type !== "leave")) {
        if (secondsSince(kept.last) > 1800) kept = { ...kept, visits: kept.visits + 1, visit: {} };
        kept.last = now();
      }
      kept.always = { ...kept.always, ...scopes[1] };
      kept.visit = { ...kept.visit, ...scopes[2] };
    });
    const live = (/** @type {Fields} */ hit) => secondsSince(hit.sent) < 86400;
    update(() => (kept.queue = [...kept.queue, ...hits.map(complete)].filter(live).slice(-200)));
    deliver();
  };

  /** Takes only the fields it knows: odd input must not cost a hit. @param {string} type @param {Fields} fields */
  const send = (type, { title, category, article, reload, seconds, ...fields }, to = site, at = url) => {
    if (!allowed()) return;
    const number = +(text(fields.value) || NaN);
    const value = number * 0 === 0 ? number : undefined;
    const said = { name: text(fields.name), label: text(fields.label), props: { ...fields.props } };
    fresh.push({ site: to, url: at, type, referrer, title, category, article, reload, seconds, value, ...said });
    Promise.resolve().then(() => fresh[0] && !held && attempt(flush));
  };

  // ---- Page views and visible time

  /** An address without its origin and anchor. Fragments like `#/a` and `#!/a` are routes, and stay. */
  const route = (address = location.href) => address.replace(/^.*?\/\/[^/]*|#(?!!?\/.).*/g, "");
  /** @param {string} address */
  const path = (address) => address.replace(/\?[^#]*/g, "");

  let url = text(location.href, 2000);
  let referrer = text(document.referrer, 2000);
  let /** @type {string | undefined} */ nextReferrer;
  let lastRoute = route();
  let automatic = true;
  let counted = false;
  /** @type {boolean | undefined} Whether the page asked for the current view, until its twin has come. */
  let asked;
  let shownAt = 0;
  let longRead = 0;

  /** Reports the time on the page so far, and starts the clock again if the page is still visible. */
  const leave = (hidden = document.hidden) => {
    const seconds = shownAt && secondsSince(shownAt - 500);
    if (seconds && counted) send("leave", { seconds });
    shownAt = hidden ? 0 : now();
  };

  /** @param {Fields} fields */
  const view = (fields, byHand = false, address = location.href) => {
    // Sites that push `_trackPageview` on a route change name a page that we count too, before or after us.
    const ours = route(byHand ? url : address);
    const theirs = route(byHand ? address : url);
    if (asked === !byHand && (ours.endsWith(theirs) || path(ours).endsWith(theirs))) return (asked = undefined);
    if (!allowed()) return (counted = false);
    shared.onview?.(site);
    leave();
    if (counted) {
      flush();
      held = setTimeout(flush, 300);
      referrer = url;
      if (!byHand) scopes[3] = {};
    }
    referrer = nextReferrer ?? referrer;
    nextReferrer = undefined;
    url = text(address, 2000);
    asked = byHand;
    counted = true;
    shared.stored = 0;
    send("pageview", fields);
    clearTimeout(longRead);
    longRead = setTimeout(leave, 1500000); // the server drops a leave that comes 30 minutes after the last hit
  };

  /** @param {string} [method] */
  const onRoute = (method) => {
    const before = lastRoute;
    allowed(); // notices #footfall-off
    if (/^#[^!/]/.test(location.hash) && before.startsWith(`${route()}#`)) return; // an anchor within a route
    lastRoute = route();
    const moved = method === "replaceState" ? path(before) !== path(lastRoute) : before !== lastRoute;
    if (moved && automatic) view({ reload: !method });
  };

  const firstView = () => {
    if (automatic && !counted) view({ reload: performance.navigation.type > 0 });
  };

  // ---- Commands

  let account = site; // where later commands go
  /** @type {Command & Fields} The command being run. Its keys name the sites that it has reached. */
  let current;
  let started = false;

  /** @param {string} type @param {Fields} fields */
  const track = (type, fields = {}) => {
    const address = `${new URL(fields.url || (type === "pageview" ? location.href : url), location.href)}`;
    if (current[account] || (account !== site && shared[account])) return; // another snippet's work
    if (account !== site) current[account] = true;
    if (account === site && type === "pageview") view(fields, true, address);
    else send(type, fields, account, address);
  };
  /** @param {any} slot @param {string} name @param {any} value */
  const setVariable = (slot, name, value, scope = 3) => {
    if (fresh[0] && !held) flush();
    (scopes[scope] || scopes[3])[slot] = { [name]: text(value) };
  };
  /** @param {number} scope @returns {(properties: Fields) => void} */
  const setProperties = (scope) => (properties) => {
    for (const name in properties) setVariable(name, name, properties[name], scope);
  };
  /** @param {any} given */
  const setConsent = (given) => {
    consent = given;
    if (started) firstView();
  };

  /** @type {Record<string, (...values: any[]) => any>} */
  const commands = {
    consent: setConsent,
    _setAutoTracking: setConsent,
    _setAutoPageview: (wanted) => (automatic = wanted),
    _setAccount: (id) => (account = /^\w{12}$/.test(id) ? id : site), // Baidu's ids have 32 digits
    _setUserId: (id) => (user = text(id)),
    _setReferrerOverride: (address) => (nextReferrer = text(address, 2000)),
    _setCustomVar: setVariable,
    _setUserProperty: setProperties(1),
    _setSessionProperty: setProperties(2),
    _setPageviewProperty: setProperties(3),
    _trackPageview: (url) => track("pageview", { url }),
    _trackEvent: (category, name, label, value) => track("event", { category, name, label, value }),
    _trackCustomEvent: (name, props) => track("event", { name, props }),
    _trackOrder: (order) => track("order", { name: order.orderId, value: order.orderTotal }),
  };

  /** @param {Command} command */
  const run = (command) =>
    attempt(() => {
      const [name, ...values] = (current = command);
      if (/^(pageview|event|order|impression|click)$/.test(name)) track(name, values[0]);
      else commands[name](...values);
    });

  /** Hears later pushes and passes them on, for Baidu's script or a second snippet. @param {Command[]} queue */
  const listen = (queue) => {
    const push = queue.push;
    queue.push = (...pushed) => {
      pushed.map(run);
      return push.apply(queue, pushed);
    };
    return queue;
  };

  /** @param {Event & {target: Element, button?: number}} event */
  const onAction = ({ target, type, button }) => {
    if (button === 2) return;
    const marked = target.closest("[data-footfall-event]");
    const link = target.closest("a");
    if (marked && marked.matches("form") === (type === "submit")) {
      const /** @type {Fields} */ marks = {};
      for (const { name, value } of marked.attributes) {
        if (/^data-footfall-/.test(name)) marks[name.slice(14)] = value;
      }
      const { event: name, category, label, value, ...props } = marks;
      send("event", { category, name, label, value, props });
    }
    if (link && /^http/.test(link.href)) {
      const label = link.origin + link.pathname;
      const file = link.matches("[download]") || /\.(pdf|(doc|xls|ppt)x?|zip|rar|7z|gz|apk|exe|dmg)$/i.test(label);
      if ("downloads" in options && file) send("event", { name: "download", label });
      else if ("outbound" in options && link.host !== location.host) send("event", { name: "outbound", label });
    }
  };

  const start = () => {
    window._hmt ||= [];
    let hmt = listen(window._hmt);
    const early = [...Array.from(hmt), ...listen(shared)];
    const isSetting = (/** @type {Command} */ command) => attempt(() => /^(_set(?!Acc)|consent)/.test(command[0]));

    // Baidu's script replaces `_hmt` as it runs, and its load event follows at once.
    on("load", () => hmt !== window._hmt && (hmt = listen(window._hmt)), document);
    on("readystatechange", flush);
    on("online", flush);
    on("popstate", () => onRoute());
    on("pageshow", (event) => event.persisted && automatic && view({ reload: true }));
    on("pagehide", () => [leave(true), flush()]);
    on("visibilitychange", () => [leave(), flush()]);
    for (const type of ["click", "auxclick", "submit"]) on(type, onAction);
    for (const method of /** @type {const} */ (["pushState", "replaceState"])) {
      const original = history[method];
      history[method] = (...values) => {
        original.apply(history, values);
        attempt(() => onRoute(method));
      };
    }

    held = document.readyState === "loading" ? -1 : 0;
    early.filter(isSetting).map(run);
    started = true;
    firstView();
    early.filter((command) => !isSetting(command)).map(run);
  };

  if (document.prerendering) on("prerenderingchange", start);
  else attempt(start);
})();
