// Fills in public view counts, in our own elements and in those that busuanzi themes have.
(() => {
  /**
   * @typedef {{parameters: string[], route_parameters: string[], route: string, path_as_query: string,
   *   session: string}} Naming The server's rules for what names a page: see server/enrich/page.py.
   * @typedef {{page: string, isVirtual: boolean, isIncluded?: boolean}} View One of the reader's own. A virtual
   *   one adds to the site but not to the page. An included one is known to be in the server's counts.
   * @typedef {{time: number, counts: Record<string, number>, hasGap?: boolean}} Recent The counts as of the
   *   reader's latest view. With a gap, they lack one of the reader's views.
   */
  const BUSUANZI = "busuanzi_value_";
  const COUNTS = `[data-footfall-count],#${BUSUANZI}site_pv,#${BUSUANZI}site_uv,#${BUSUANZI}page_pv`;
  const LIMIT = 100; // pages, and articles, in one request
  // Milliseconds from the collector's answer until a view is in the counts: at least, as a rule, and at most.
  const [SOONEST, USUAL, LATEST] = [50, 4000, 30000];
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const endpoint = new URL(script.dataset.endpoint || "counts", script.src);

  window._footfall ||= [];
  const shared = window._footfall;
  if (shared.counter) return;
  shared.counter = true;

  const site = () => {
    const tag = /** @type {HTMLElement | null} */ (document.querySelector("script[data-site][src*=tracker]"));
    return script.dataset.site || script.src.split("?")[1] || shared.site || tag?.dataset.site;
  };
  /** Whether the tracker's tag has the option. @param {string} option */
  const has = (option) =>
    document.querySelector(`script[data-site="${site()}"][data-${option}],script[src$="?${site()}"][data-${option}]`);
  /** Without the origin, since a hundred pages share one request line. @param {URL | Location} url */
  const pageOf = (url) => url.pathname + url.search + (/^#!?\/./.test(url.hash) ? url.hash : "");

  // ---- Requests. They may come before consent, so they hold nothing of an address but what names its page.

  /** @param {string[][]} pairs */
  const request = async (pairs) => {
    const query = new URLSearchParams([["site", site()], ...pairs]);
    const response = await fetch(`${endpoint}?${query}`, { credentials: "omit", referrerPolicy: "no-referrer" });
    if (!response.ok) throw new Error(`Counts: ${response.status}`);
    return response.json();
  };

  /** @param {string} regex @param {string} text */
  const isWholly = (regex, text) => new RegExp(`^(?:${regex})$`).test(text);
  /** @param {string} path @param {Naming} rules */
  const withoutSession = (path, rules) => path.replace(new RegExp(rules.session, "gi"), "");

  /** What of `name=value` names a page, if anything. @param {string} pair @param {Naming} rules */
  const namingPair = (pair, rules) => {
    const [name, value] = pair.split(/=(.*)/);
    const [readable = ""] = new URLSearchParams(name).keys();
    const isListed = rules.parameters.includes(readable.toLowerCase());
    if (value === undefined) return isListed || isWholly(rules.path_as_query, name) ? name : "";
    const [first] = value.split(/[;?]|%3[bf]|%2[36]/i); // as in `id=3?token=a`
    if (isListed) return `${name}=${/=|%3d/i.test(value) ? first : value}`;
    const route = first.replace(/%2f/gi, "/");
    const isRoute = isWholly(rules.route, route.replace(/%20/g, " "));
    return isRoute && rules.route_parameters.includes(name.toLowerCase())
      ? `${name}=${withoutSession(route, rules)}`
      : "";
  };

  /** @param {string} address A path or a route, with its query. @param {Naming} rules */
  const namingPart = (address, rules, isRoute = false) => {
    const [whole, query = ""] = address.split(/\?(.*)/);
    let path = withoutSession(whole, rules);
    if (isRoute) path = path.replace(/\/[^/]*=.*/, "") || "/"; // a sign-in's answer, as in `#/code=…`
    const pairs = query.split("&").map((pair) => namingPair(pair, rules));
    return `${path}?${pairs.filter(Boolean).join("&")}`.replace(/\?$/, "");
  };

  /** @type {Naming | undefined} */
  let naming;

  /** A plain path needs no rules, which saves most pages a request. @param {string} page */
  const nameOf = async (page) => {
    if (!/[?=(]|#.*#/.test(page)) return page;
    naming ||= (await request([["naming", "1"]])).naming;
    const [path, route] = page.split("#");
    const rules = /** @type {Naming} */ (naming);
    return namingPart(path, rules) + (route ? `#${namingPart(route, rules, true)}` : "");
  };

  // ---- The reader's own views. The server's counts lag, so each view is added to the counts of the one before.

  /** @type {number | undefined} The tracker's `stored`: see page.d.ts. */
  let stored;
  /** @type {Recent} */
  let recent = { time: 0, counts: {} };
  /** @type {View[]} Those that `recent` does not have yet, oldest first. */
  const views = [];
  let viewedPage = "";

  const noteView = () => {
    const page = pageOf(location);
    views.push({ page, isVirtual: page === viewedPage });
    viewedPage = page;
  };

  /** Whether a tracker that has not run yet is going to count this page. */
  const expectsView = () => {
    try {
      if (localStorage.footfall === "off") return false;
    } catch {}
    return !has("consent") && !(has("honor-gpc") && navigator.globalPrivacyControl);
  };

  /** Takes over from the tab's previous page. @param {boolean} isReturn By a reload, Back or Forward. */
  const recall = (isReturn) => {
    try {
      if (!has("cookieless")) {
        recent = JSON.parse(sessionStorage.getItem(`footfall-counts:${site()}`) || "null") || recent;
        return;
      }
    } catch {}
    if (isReturn) recent = { time: Date.now(), counts: {}, hasGap: true };
  };

  const handOver = () => {
    viewedPage = "";
    if (stored === undefined || has("cookieless")) return; // only where the tracker may store too
    const kept = views[0] ? { ...recent, time: Date.now(), hasGap: true } : recent;
    try {
      sessionStorage.setItem(`footfall-counts:${site()}`, JSON.stringify(kept));
    } catch {}
  };

  /** Waits until the server has had time to count the reader's views, or the tracker seems to be offline. */
  const untilCounted = async () => {
    for (let waited = 0; waited < 2 * USUAL && !(stored && Date.now() - stored > USUAL); waited += 100) {
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  };

  /** Counts with the view in them exactly once. @param {string[][]} pairs Its page first. @param {View} view */
  const requestWith = async (pairs, view) => {
    let isAdded = !view.isIncluded && !view.isVirtual && !views[1] && !(stored && Date.now() - stored > SOONEST);
    let answer = await request(isAdded ? [...pairs, ["viewing", "1"]] : pairs);
    const key = answer.keys?.[0];
    const isKnown = (view.isVirtual ? "site_pv" : key) in recent.counts;
    // With no count to add to, and no telling whether the server's has the view, only waiting gives the truth.
    if (recent.hasGap || !(isKnown || isAdded || view.isIncluded)) {
      await untilCounted();
      for (const each of views) each.isIncluded = true;
      answer = await request(pairs);
      isAdded = false;
      if (recent.hasGap) recent = { time: 0, counts: {} };
    }
    const { counts } = recent;
    /** @param {string} name @param {number} count */
    const raise = (name, count) => {
      counts[name] = name in counts ? Math.max(count - +isAdded, counts[name] + +!view.isIncluded) : count;
      return counts[name];
    };
    answer.site.pageviews = raise("site_pv", answer.site.pageviews);
    if (key && !view.isVirtual) answer.pages[0] = raise(key, answer.pages[0]);
    counts.site_uv ||= 1;
    recent.time = Date.now();
    return answer;
  };

  // ---- Elements

  /** @type {WeakMap<Element, string>} What each element was last asked for. */
  let asked = new WeakMap();
  let filledPage = "";

  /** @param {HTMLElement} element @returns {Wanted} */
  const wantedBy = (element) => {
    const { footfallCount, footfallPage, footfallArticleId } = element.dataset;
    const kind = footfallCount ?? element.id.slice(BUSUANZI.length);
    if (kind === "site_pv" || kind === "site_uv") return { element, list: kind, name: kind };
    if (footfallArticleId) return { element, list: "article", name: footfallArticleId };
    return { element, list: "page", name: pageOf(footfallPage ? new URL(footfallPage, location.href) : location) };
  };

  /** The elements that are new, or want another count than before. */
  const unasked = () => {
    const batch = [];
    for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(COUNTS))) {
      try {
        const wanted = wantedBy(element);
        if (asked.get(element) === wanted.name) continue;
        asked.set(element, wanted.name);
        batch.push(wanted);
      } catch {} // an address that does not parse costs only its own element
    }
    return batch;
  };

  /** @param {HTMLElement} element @param {number} count */
  const show = (element, count) => {
    element.textContent = `${count}`;
    const container = /** @type {HTMLElement | null} */ (element.closest("[data-footfall-container]"));
    if (container) container.hidden = false;
    const themed = element.id.startsWith(BUSUANZI) && document.getElementById(element.id.replace("value", "container"));
    if (themed) themed.style.display = "inline";
  };

  /** @param {Wanted[]} batch @param {View} [view] */
  const ask = async (batch, view) => {
    /** @param {string} list */
    const names = (list) => batch.filter((wanted) => wanted.list === list).map((wanted) => wanted.name);
    const pages = [...new Set([...(view ? [view.page] : []), ...names("page")])];
    const articles = [...new Set(names("article"))];
    const pairs = [["keys", "1"], ...articles.map((article) => ["article", article])];
    for (const page of pages) pairs.push(["page", await nameOf(page)]);
    // Proxies refuse request lines over 8 KB.
    if (
      batch[1] &&
      (pages.length > LIMIT || articles.length > LIMIT || `${new URLSearchParams(pairs)}`.length > 7500)
    ) {
      const half = batch.length >> 1;
      await ask(batch.slice(0, half), view);
      await ask(batch.slice(half));
      return;
    }
    const answer = await (view ? requestWith(pairs, view) : request(pairs));
    if (view) views.shift();
    if (views[0]) return; // a newer view, which asks for itself
    for (const { element, list, name } of batch) {
      const place = pages.indexOf(name);
      const count = {
        site_pv: answer.site.pageviews,
        site_uv: answer.site.visitors,
        page: answer.pages[place],
        article: answer.articles[articles.indexOf(name)],
      }[list];
      const least = recent.counts[list === "page" ? answer.keys?.[place] : list] || 0;
      show(element, Math.max(count, least));
    }
  };

  const fill = async () => {
    if (!site()) return;
    if (Date.now() - recent.time > LATEST) recent = { time: 0, counts: {} };
    const [view] = views;
    if (view) asked = new WeakMap();
    const batch = views[1] ? [] : unasked();
    // Only the server can tell whether the reader is a new visitor, and to which page a view went
    // that was sent before the address changed.
    const mayBeNew = view && !recent.counts.site_uv && batch.some((wanted) => wanted.list === "site_uv");
    const hasMoved = !view && stored !== undefined && filledPage !== pageOf(location);
    filledPage = pageOf(location);
    if (mayBeNew || hasMoved) untilCounted().then(askAgain);
    try {
      if (view || batch[0]) await ask(batch, view);
    } catch {
      // Without an answer the elements stay as they were.
      if (view && view === views[0]) {
        views.shift();
        recent = { ...recent, time: Date.now(), hasGap: true };
      }
    }
    if (views[0]) await fill();
  };

  let filling = Promise.resolve(); // one request at a time, so that answers come in the order of the views
  let timer = 0;
  const refill = () => {
    timer = 0;
    filling = filling.then(fill);
  };
  const refillSoon = () => {
    if (!timer) timer = setTimeout(refill, 50);
  };
  const askAgain = () => {
    asked = new WeakMap();
    refillSoon();
  };

  const start = () => {
    stored = shared.stored;
    let isExpected = stored === undefined && expectsView();
    recall(performance.navigation.type > 0);
    if (isExpected || stored !== undefined) noteView();
    // The tracker sets it to 0 at each page view. Another site's tag may do so again for the same one.
    Object.defineProperty(shared, "stored", {
      get: () => stored,
      set: (time) => {
        if (time === 0) {
          if (!isExpected && (stored !== 0 || viewedPage !== pageOf(location))) noteView();
          isExpected = false;
          refillSoon();
        }
        stored = time;
      },
    });
    addEventListener("pagehide", handOver);
    addEventListener("pageshow", (event) => event.persisted && recall(true));
    new MutationObserver(refillSoon).observe(document, { subtree: true, childList: true });
    refill();
  };

  if (document.readyState === "loading") document.addEventListener("readystatechange", start, { once: true });
  else start();
})();
