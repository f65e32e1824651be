// Counts impressions and clicks of marked headlines. tracker.js sends them, whichever script loads first.
(() => {
  const HEADLINE = "[data-footfall-article]";
  const RENDERING = 3000; // as long as the tracker waits for a route's content

  if (!window.IntersectionObserver) return; // an old browser counts only page views
  window._footfall ||= [];
  const shared = window._footfall;
  if (shared.articles) return;
  shared.articles = true;

  /** The impressions and clicks of this page view. */
  const counted = new Set();
  /** @type {Set<Element>} */
  const watched = new Set();

  /** @param {Element} headline */
  const fields = (headline) => ({
    article: headline.getAttribute("data-footfall-article"),
    category: headline.closest("[data-footfall-category]")?.getAttribute("data-footfall-category"),
  });

  /** Once a page view for each article and category. @param {string} type @param {Element} headline */
  const count = (type, headline) => {
    const marks = fields(headline);
    const key = JSON.stringify([type, marks]);
    if (!marks.article || counted.has(key)) return;
    counted.add(key);
    waiting.push([type, marks]);
    timer ||= setTimeout(handOver, 1000);
  };

  /** @type {Command[]} Impressions gather for a second, so that scrolling costs few requests. */
  const waiting = [];
  let timer = 0;
  const handOver = () => {
    clearTimeout(timer);
    timer = 0;
    if (waiting.length) shared.push(...waiting.splice(0));
  };

  const visibility = new IntersectionObserver(
    (entries) => {
      entries.forEach(({ target, intersectionRatio, intersectionRect, boundingClientRect }) => {
        // A card taller than two screens can never be half visible.
        const enough = intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
        const viewing = !document.hidden && shared.stored !== undefined;
        if (enough && boundingClientRect.height && viewing) count("impression", target);
      });
    },
    { threshold: [0, 0.1, 0.25, 0.5] },
  );

  /** Observing an element afresh makes the browser report it again. @param {Element} headline */
  const watch = (headline) => {
    visibility.unobserve(headline);
    visibility.observe(headline);
    watched.add(headline);
  };

  const scan = (all = false) => {
    watched.forEach((headline) => {
      if (headline.isConnected) return;
      visibility.unobserve(headline);
      watched.delete(headline);
    });
    document.querySelectorAll(HEADLINE).forEach((headline) => {
      if (all || !watched.has(headline)) watch(headline);
    });
  };

  // Lists that recycle their rows change the attribute rather than the element.
  new MutationObserver((changes) => scan(changes.some((change) => change.attributeName))).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: ["data-footfall-article"],
  });
  scan();

  let staying = 0;
  // The tracker calls this just before it counts a page view, while hits still belong to the old page.
  shared.onview = (/** @type {string} */ site) => {
    if (site !== shared.site) return; // a second snippet counts the same view
    handOver();
    counted.clear();
    visibility.disconnect();
    clearTimeout(staying);
    // New headlines count as they come. Those of the old page count only if they outlast the app's rendering.
    staying = setTimeout(scan, shared.stored === undefined ? 0 : RENDERING, true);
  };

  addEventListener("pagehide", handOver);
  addEventListener("pageshow", () => scan(true));
  document.addEventListener("visibilitychange", () => (document.hidden ? handOver() : scan(true)));

  /** @param {MouseEvent} event */
  const onClick = ({ target, button, detail }) => {
    if (detail > 1) return; // the rest of a double click, which may already fall in an app's next view
    const headline = target instanceof Element && button !== 2 && target.closest(HEADLINE);
    if (!headline) return;
    // In a card, the first link opens the article; others may lead to its author or its comments.
    const link = target.closest("a[href]");
    const opener = headline.closest("a[href]") || headline.querySelector("a[href]");
    if (link?.getAttribute("href") !== opener?.getAttribute("href")) return;
    count("impression", headline); // whatever is clicked was seen
    count("click", headline);
    handOver();
  };
  addEventListener("click", onClick, true);
  addEventListener("auxclick", onClick, true);
})();
