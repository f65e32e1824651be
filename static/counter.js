// Fills in public view counts, in our own elements and in those that busuanzi themes have.
(() => {
  const BUSUANZI = "busuanzi_value_";
  const COUNTS = `[data-footfall-count],#${BUSUANZI}site_pv,#${BUSUANZI}site_uv,#${BUSUANZI}page_pv`;
  const LIMIT = 100; // pages, and articles, in one request
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const endpoint = new URL(script.dataset.endpoint || "counts", script.src);

  window._footfall ||= [];
  const shared = window._footfall;
  if (shared.counter) return;
  shared.counter = true;

  /** @type {WeakMap<Element, string>} What each element was last asked for. */
  const asked = new WeakMap();
  const here = () => location.href.replace(/#(?!!?\/.).*/, "");
  const firstPage = here();

  /** Whether the stored counts still lack this view, and this visitor. @param {string} site */
  const ownView = (site) => {
    /** @param {string} option */
    const has = (option) => document.querySelector(`script[data-site="${site}"][data-${option}]`);
    const withheld = has("honor-gpc") && navigator.globalPrivacyControl;
    const awaitsConsent = has("consent") && shared.stored === undefined;
    // The loader stores a view about a second after the collector has acknowledged it.
    if (withheld || awaitsConsent || Date.now() - (shared.stored || Infinity) > 1000) return "";
    try {
      if (localStorage.footfall === "off") return "";
      /** @type {Kept | null} */
      const kept = JSON.parse(localStorage.getItem(`footfall:${site}`) || "null");
      const isNew = kept ? kept.first >= Date.now() - performance.now() : !has("cookieless");
      if (isNew && here() === firstPage) return "&viewing=1&new=1";
    } catch {}
    return "&viewing=1";
  };

  /** @param {HTMLElement} element @returns {Wanted} */
  const wantedBy = (element) => {
    const { footfallCount, footfallPage, footfallArticleId } = element.dataset;
    const kind = footfallCount ?? element.id.slice(BUSUANZI.length);
    if (kind === "site_pv" || kind === "site_uv") return { element, list: kind, name: here() };
    if (footfallArticleId) return { element, list: "article", name: footfallArticleId };
    const page = footfallPage ? new URL(footfallPage, location.href) : new URL(here());
    // A path is shorter than a URL, and a hundred of them share one request line.
    return { element, list: "page", name: page.href.slice(page.origin.length) };
  };

  /** @param {HTMLElement} element @param {number} count */
  const show = (element, count) => {
    element.textContent = `${count}`;
    const container = /** @type {HTMLElement | null} */ (element.closest("[data-footfall-container]"));
    if (container) container.hidden = false;
    const themed = element.id.startsWith(BUSUANZI) && document.getElementById(element.id.replace("value", "container"));
    if (themed) themed.style.display = "inline";
  };

  /** @param {string} site @param {Wanted[]} batch */
  const ask = async (site, batch) => {
    /** @param {string} list */
    const names = (list) => batch.filter((wanted) => wanted.list === list).map((wanted) => wanted.name);
    const pages = [...new Set([here().slice(location.origin.length), ...names("page")])];
    const articles = [...new Set(names("article"))];
    const query = new URLSearchParams([
      ["site", site],
      ...pages.map((page) => ["page", page]),
      ...articles.map((article) => ["article", article]),
    ]);
    // Proxies refuse request lines over 8 KB.
    if (batch[1] && (pages.length > LIMIT || articles.length > LIMIT || `${query}`.length > 7500)) {
      const half = batch.length >> 1;
      await Promise.all([ask(site, batch.slice(0, half)), ask(site, batch.slice(half))]);
      return;
    }
    const response = await fetch(`${endpoint}?${query}${ownView(site)}`, { credentials: "omit" });
    if (!response.ok) return;
    const counts = await response.json();
    for (const { element, list, name } of batch) {
      const count = {
        site_pv: counts.site.pageviews,
        site_uv: counts.site.visitors,
        page: counts.pages[pages.indexOf(name)],
        article: counts.articles[articles.indexOf(name)],
      }[list];
      if (asked.get(element) === name) show(element, count); // unless the route changed meanwhile
    }
  };

  const fill = async () => {
    const tag = /** @type {HTMLElement | null} */ (document.querySelector("script[data-site][src*=tracker]"));
    const site = script.dataset.site || script.src.split("?")[1] || shared.site || tag?.dataset.site;
    const batch = [];
    for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(COUNTS))) {
      try {
        const wanted = wantedBy(element);
        if (!site || asked.get(element) === wanted.name) continue;
        asked.set(element, wanted.name);
        batch.push(wanted);
      } catch {} // an address that does not parse costs only its own element
    }
    if (batch[0]) await ask(site, batch);
  };

  let timer = 0;
  const refill = () => {
    timer = 0;
    fill().catch(() => {}); // without an answer the elements stay as they were
  };
  const start = () => {
    refill();
    new MutationObserver(() => {
      if (!timer) timer = setTimeout(refill, 50);
    }).observe(document, { subtree: true, childList: true });
  };

  if (document.readyState === "loading") document.addEventListener("readystatechange", start, { once: true });
  else start();
})();
