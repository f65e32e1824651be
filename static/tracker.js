// Footfall's tracker. docs/tracking.md and docs/tongji.md describe it; it must stay within 3,072 bytes gzipped.
(() => {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const options = script.dataset;
  const site = options.site || script.src.split("?")[1];
  const endpoint = new URL(options.endpoint || "hit", script.src).href;
  const storageKey = `footfall:${site}`;
  const now = Date.now;
  const json = JSON.stringify;

  window._footfall ||= [];
  const shared = window._footfall;
  if (shared[site] || !/^http/.test(location.protocol)) return;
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
  const randomId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
  /** Never negative, even when the clock is set back. @param {number} time */
  const secondsSince = (time) => Math.max(0, (now() - time) / 1000) | 0;
  /** Whatever a page passes, as bounded text or nothing. @param {any} value @returns {string | undefined} */
  const text = (value, limit = 500) =>
    attempt(() => (value?.trim || value === null ? value : json(value)).slice(0, limit));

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
    if (storing) attempt(() => (kept = { ...kept, ...JSON.parse(localStorage[storageKey]) }));
    change();
    storing &&= attempt(() => (localStorage[storageKey] = json(kept)));
  };

  // ---- Delivery: a hit stays queued until it is answered. The server drops repeats of its id.

  const sending = new Set();
  let retryDelay = 2000;
  let retryTimer = 0;

  /** @param {Fields} hit */
  const sendPixel = ({ props, ...hit }) =>
    new Promise((resolve) => {
      const image = new Image();
      const address = `${endpoint}.gif?${new URLSearchParams(hit)}`;
      const whole = `${address}&props=${encodeURIComponent(json(props))}`;
      image.onload = image.onerror = (/** @type {any} */ event) => resolve(event.type === "load");
      image.src = whole[8000] ? address : whole; // proxies refuse longer request lines
    });

  const deliver = async () => {
    let size = 0;
    // Browsers give keepalive requests 64 KB in all, and a character takes up to three bytes.
    const batch = kept.queue.filter(
      (hit) => !sending.has(hit.id) && (size += json(hit).length) && (size < 20000 || size === json(hit).length),
    );
    if (!batch[0] || !allowed()) return;
    const body = json(batch.map(({ time, ...hit }) => sending.add(hit.id) && { ...hit, age: secondsSince(time) }));
    const keepalive = size < 20000;
    let answered;
    try {
      // A beacon proves nothing, so it only backs up a fetch that might not outlive the page.
      if (!window.fetch || (!shownAt && !("keepalive" in Request.prototype))) {
        attempt(() => navigator.sendBeacon(endpoint, body));
      }
      answered = (await fetch(endpoint, { method: "POST", body, keepalive, credentials: "omit" })).status < 500;
    } catch {
      for (const hit of JSON.parse(body)) {
        answered = await sendPixel(hit);
        if (!answered) break;
      }
    }
    clearTimeout(retryTimer);
    if (answered) {
      shared.stored ||= now();
      update(() => (kept.queue = kept.queue.filter((hit) => !batch.some(({ id }) => id === hit.id))));
      retryDelay = 2000;
      deliver();
    } else {
      for (const hit of batch) sending.delete(hit.id);
      retryDelay = Math.min(retryDelay * 2, 300000);
      retryTimer = setTimeout(flush, retryDelay * Math.random());
    }
  };

  // ---- Hits

  /** @type {Fields[]} Hits of this moment, which leave together. */
  let fresh = [];
  /** @type {Fields[]} Custom variables by Tongji's scopes: 1 visitor, 2 visit, 3 page. */
  const scopes = [{}, {}, {}, {}];
  /** @type {any} Truthy while hits wait for the page to get its title and content. */
  let held;
  /** @type {string | undefined} */
  let user;

  /** @param {Fields} hit */
  const complete = ({ name, category, label, article, value, props, ...hit }) => {
    const read = hit.type === "pageview" && document.querySelector("[data-footfall-read]");
    const marks = read ? /** @type {HTMLElement} */ (read).dataset : {};
    const variables = Object.values({ ...kept.always, ...kept.visit, ...scopes[3] });
    /** @type {Fields} */
    const flat = {};
    for (const [key, item] of Object.entries(Object.assign({}, ...variables, props)).slice(-100)) {
      flat[key.slice(0, 100)] = text(item);
    }
    const number = +(text(value) || NaN);
    return {
      ...hit,
      ...(storing && { visitor: kept.visitor, since: secondsSince(kept.first), visits: kept.visits }),
      id: randomId(),
      time: now(),
      title: text(hit.title || document.title),
      screen: `${screen.width}x${screen.height}`,
      language: navigator.language,
      user,
      name: text(name),
      category: text(category ?? marks.footfallCategory),
      label: text(label),
      article: text(article ?? marks.footfallRead),
      value: Number.isFinite(number) ? number : undefined,
      props: flat,
    };
  };

  const flush = () => {
    const hits = fresh;
    fresh = [];
    clearTimeout(held);
    held = 0;
    if (!allowed()) return;
    // Saved once before the hits are made: an id that cannot be kept would be a new visitor on each page.
    update(() => {
      if (hits.some((hit) => hit.type !== "leave")) {
        if (now() - kept.last > 1800000) {
          kept.visits++;
          kept.visit = {};
        }
        kept.last = now();
      }
      kept.always = { ...kept.always, ...scopes[1] };
      kept.visit = { ...kept.visit, ...scopes[2] };
    });
    update(() => {
      kept.queue = [...kept.queue, ...hits.map(complete)].filter((hit) => secondsSince(hit.time) < 86400).slice(-200);
    });
    deliver();
  };

  /** @param {string} type @param {Fields} [fields] */
  const send = (type, fields) => {
    if (!allowed()) return;
    fresh.push({ site, url, referrer, ...fields, type });
    Promise.resolve().then(() => held || attempt(flush));
    return true;
  };

  // ---- Page views and visible time

  /** An address without its anchor. Fragments like `#/a` and `#!/a` are routes, and stay. */
  const route = (address = location.href) => address.replace(/#(?!!?\/.).*/, "");
  /** @param {string} address */
  const path = (address) => route(address).replace(/^.*?\/\/[^/]*|\?[^#]*/g, "");

  let url = text(location.href, 2000);
  let referrer = text(document.referrer, 2000);
  let currentRoute = route();
  let automatic = true;
  /** @type {boolean | undefined} Whether the current view was sent. */
  let counted;
  /** @type {boolean | undefined} Whether the current view was asked for, until its twin has come. */
  let asked;
  /** @type {string | undefined} */
  let referrerOverride;
  let shownAt = 0;
  let longRead = 0;

  /** Reports the time on the page so far, and starts the clock again if the page is still visible. */
  const leave = (visible = !document.hidden) => {
    const seconds = shownAt && secondsSince(shownAt - 500);
    if (seconds && counted) send("leave", { seconds });
    shownAt = visible ? now() : 0;
  };

  /** @param {string} address @param {boolean} byHand @param {Fields} [fields] */
  const view = (address, byHand, fields) => {
    // Sites that push `_trackPageview` on a route change name a page that we count too, before or after us.
    const [ours, theirs] = (byHand ? [url, address] : [address, url]).map((it) => path(`${it}`));
    if (counted && asked === !byHand && ours.endsWith(theirs)) {
      asked = undefined;
      return;
    }
    leave();
    if (counted) {
      flush();
      referrer = url;
    }
    referrer = referrerOverride ?? referrer;
    url = text(address, 2000);
    asked = byHand;
    counted = send("pageview", { ...fields, url });
    if (counted) referrerOverride = undefined;
    shared.stored = 0;
    // The server would drop a leave that came half an hour after the last hit.
    clearTimeout(longRead);
    longRead = setTimeout(leave, 1500000);
  };

  /** @param {string} cause */
  const onRoute = (cause) => {
    const before = currentRoute;
    currentRoute = route();
    allowed();
    if (cause === "replaceState" ? path(before) === path(currentRoute) : before === currentRoute) return;
    if (automatic) view(location.href, false, { reload: !cause });
    scopes[3] = {};
    held ||= setTimeout(flush, 300);
  };

  const firstView = () => {
    const entry = /** @type {PerformanceNavigationTiming} */ (performance.getEntriesByType("navigation")[0]);
    if (automatic && !counted) view(location.href, false, { reload: /^(rel|b)/.test(entry?.type) });
  };

  // ---- Commands

  /** @type {string | undefined} The site that `_setAccount` named, if it is one of ours. */
  let account;
  let started = false;

  /** @param {string} type @param {Fields} fields */
  const track = (type, fields) => {
    if (account && shared.site !== site) return; // of several snippets, one speaks for the account
    const address = new URL(fields?.url || location.href, location.href).href;
    if (type === "pageview" && (!account || account === site)) view(address, true, fields);
    else send(type, { ...fields, ...(fields?.url && { url: address }), site: account || site });
  };
  /** @param {number} scope @param {string} key @param {string} name @param {any} value */
  const setVariable = (scope, key, name, value) => {
    if (fresh[0] && !held) flush();
    (scopes[scope] || scopes[3])[key] = { [name]: text(value) };
  };
  /** @param {number} scope */
  const setProperties = (scope) => (/** @type {Fields} */ properties) => {
    for (const name in properties) setVariable(scope, `_${name}`, name, properties[name]);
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
    _setAccount: (id) => (account = /^[\da-f]{12}$/.test(id) ? id : undefined),
    _setUserId: (id) => (user = text(id)),
    _setReferrerOverride: (address) => (referrerOverride = text(address, 2000)),
    _setCustomVar: (slot, name, value, scope) => setVariable(scope || 3, slot, name, value),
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
      const [name, ...values] = command;
      if (/^(pageview|event|order|impression|click)$/.test(name)) track(name, values[0]);
      else commands[name](...values);
    });

  /** Hears later pushes, and passes them on: Baidu's script or a second snippet may want them too. */
  const listen = (/** @type {Command[]} */ queue) => {
    const push = queue.push;
    queue.push = (...pushed) => {
      pushed.map(run);
      return push.apply(queue, pushed);
    };
    return queue;
  };

  /** @param {Event & {target: HTMLElement, button?: number}} event */
  const onAction = ({ target, type, button }) => {
    if (button === 2) return;
    const marked = /** @type {HTMLElement | null} */ (target.closest("[data-footfall-event]"));
    const link = target.closest("a");
    if (marked && marked.matches("form") === (type === "submit")) {
      /** @type {Fields} */
      const props = {};
      for (const { name, value } of marked.attributes) {
        if (/^data-footfall-/.test(name)) props[name.slice(14)] = value;
      }
      const { event, category, label, value, ...rest } = props;
      send("event", { name: event, category, label, value, props: rest });
    }
    if (link && /^http/.test(link.protocol)) {
      const label = link.origin + link.pathname;
      const file = /\.(pdf|docx?|xlsx?|pptx?|csv|epub|zip|rar|7z|t?gz|apk|exe|msi|dmg|iso|mp[34])$/i;
      if ("downloads" in options && (link.hasAttribute("download") || file.test(link.pathname))) {
        send("event", { name: "download", label });
      } else if ("outbound" in options && link.host !== location.host) {
        send("event", { name: "outbound", label });
      }
    }
  };

  const start = () => {
    window._hmt ||= [];
    let hmt = listen(window._hmt);
    const early = [...Array.from(hmt), ...listen(shared)];
    const isSetting = (/** @type {Command} */ command) => /^(_set(?!Acc)|consent)/.test(command?.[0]);

    // Baidu's script replaces `_hmt` as it runs, and its load event follows at once.
    on("load", () => hmt !== window._hmt && (hmt = listen(window._hmt)), document);
    on("readystatechange", flush, document);
    on("online", flush);
    on("popstate", () => onRoute(""));
    on("pageshow", (event) => {
      if (event.persisted && automatic) view(location.href, false, { reload: true });
    });
    for (const type of ["visibilitychange", "pagehide"]) {
      on(type, () => {
        leave(type !== "pagehide" && !document.hidden);
        flush();
      });
    }
    for (const type of ["click", "auxclick", "submit"]) on(type, onAction);
    for (const method of /** @type {const} */ (["pushState", "replaceState"])) {
      const original = history[method];
      history[method] = (...values) => {
        original.apply(history, values);
        attempt(() => onRoute(method));
      };
    }

    held = document.readyState === "loading" && -1;
    early.filter(isSetting).map(run);
    started = true;
    firstView();
    early.filter((command) => !isSetting(command)).map(run);
  };

  window.footfall = (...command) => shared.push(command);
  if (document.prerendering) on("prerenderingchange", start, document);
  else attempt(start);
})();
