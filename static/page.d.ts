/** What the scripts share with the page, and with each other. */

/** A command's name, then its arguments. Pages push anything, so nothing about them is assumed. */
type Command = any[];

/** Fields of a hit, as server/collect/wire.py names them. */
type Fields = Record<string, any>;

/** What tracker.js keeps in localStorage, under `footfall:SITE`. Times are in milliseconds. */
interface Kept {
  visitor: string;
  first: number;
  last: number;
  visits: number;
  /** Who is signed in, or "". */
  user?: string;
  /** As the cookie last had them. */
  labels?: number;
  choice?: string;
  /** Custom variables and properties that last as long as the visitor, and as long as the visit. */
  always?: Fields;
  visit?: Fields;
  /** Hits that the collector has not answered for, oldest first. */
  queue: Fields[];
}

/** The cookie `footfall_SITE`, as JSON. `labels` is how many of the host's make its domain; `choice` is on or off. */
type Cookie = Partial<Pick<Kept, "labels" | "choice" | "visitor" | "first" | "last" | "visits" | "user">>;

/** The collector's answer. With fewer than two labels, the site has no cookie. */
type OnAnswer = (labels: number, status: number) => any;

interface Window {
  footfall: (...command: Command) => void;
  /**
   * Our commands. Its keys let the scripts meet: each counted site's id; `site`, the first of them; `stored`,
   * unset before any page view, 0 once one is sent, then the time it was acknowledged; and `onview`, which
   * the tracker calls just before it counts a page view.
   */
  _footfall: Command[] & Fields;
  _hmt: Command[];
}

interface Document {
  prerendering?: boolean;
}

interface PerformanceEntry {
  responseStatus: number;
}

interface Navigator {
  globalPrivacyControl?: boolean;
}

/** An element of counter.js, and the count that it shows. */
interface Wanted {
  element: HTMLElement;
  list: "site_pv" | "site_uv" | "page" | "article";
  name: string;
}
