// Counts impressions and clicks of marked headlines. tracker.js sends them, whichever script loads first.
(() => {
  const HEADLINE = "[data-footfall-article]";

  window._footfall ||= [];
  const shared = window._footfall;
  if (shared.articles) return;
  shared.articles = true;

  /** Articles that had their impression in this page view. */
  const seen = new Set();
  /** @type {Set<Element>} */
  const watched = new Set();

  /** @param {Element} headline */
  const fields = (headline) => ({
    article: headline.getAttribute("data-footfall-article"),
    category: headline.closest("[data-footfall-category]")?.getAttribute("data-footfall-category"),
  });

  /** @param {Element} headline */
  const impress = (headline) => {
    const marks = fields(headline);
    const key = JSON.stringify(marks);
    if (!marks.article || seen.has(key)) return;
    seen.add(key);
    waiting.push(["impression", marks]);
    timer ||= setTimeout(handOver, 1000);
  };

  /** @type {Command[]} Impressions gather for a second, so that scrolling costs few requests. */
  const waiting = [];
  let timer = 0;
  const handOver = () => {
    clearTimeout(timer);
    timer = 0;
    shared.push(...waiting.splice(0));
  };

  const visibility = new IntersectionObserver(
    (entries) => {
      for (const { target, intersectionRatio, intersectionRect, boundingClientRect } of entries) {
        // A card taller than two screens can never be half visible.
        const enough = intersectionRatio >= 0.5 || intersectionRect.height >= innerHeight / 2;
        const viewing = !document.hidden && shared.stored !== undefined;
        if (enough && boundingClientRect.height && viewing) impress(target);
      }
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
    for (const headline of watched) {
      if (headline.isConnected) continue;
      visibility.unobserve(headline);
      watched.delete(headline);
    }
    for (const headline of document.querySelectorAll(HEADLINE)) {
      if (all || !watched.has(headline)) watch(headline);
    }
  };

  // Lists that recycle their rows change the attribute rather than the element.
  new MutationObserver((changes) => scan(changes.some((change) => change.attributeName))).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: ["data-footfall-article"],
  });
  scan();

  // The tracker calls this just before it counts a page view, while hits still belong to the old page.
  shared.onview = (/** @type {string} */ site) => {
    if (site !== shared.site) return; // a second snippet counts the same view
    handOver();
    seen.clear();
    visibility.disconnect();
    setTimeout(scan, 300, true); // by then a single-page app has taken the old list away
  };

  addEventListener("pagehide", handOver);
  document.addEventListener("visibilitychange", () => (document.hidden ? handOver() : scan(true)));

  /** @param {MouseEvent} event */
  const onClick = ({ target, button }) => {
    const headline = target instanceof Element && button !== 2 && target.closest(HEADLINE);
    if (!headline) return;
    // In a card, the first link opens the article; others may lead to its author or its comments.
    const link = target.closest("a[href]");
    const opener = headline.closest("a[href]") || headline.querySelector("a[href]");
    if (link?.getAttribute("href") !== opener?.getAttribute("href")) return;
    impress(headline); // whatever is clicked was seen
    waiting.push(["click", fields(headline)]);
    handOver();
  };
  addEventListener("click", onClick, true);
  addEventListener("auxclick", onClick, true);
})();
