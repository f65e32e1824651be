/** Language and theme: the address decides, then the reader's last choice, then the browser. */

import { go, here, query, redraw, shareKey } from "./router.js";

const darkScreen = matchMedia("(prefers-color-scheme: dark)");
darkScreen.addEventListener("change", redraw);

/** The reader's saved choices. Reading them throws in a frame whose third-party storage is blocked. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/**
 * @template {string} T
 * @param {string} name
 * @param {T[]} choices
 */
function chosen(name, choices) {
  const wishes = [query().get(name), storage()?.getItem(`footfall-${name}`)];
  return /** @type {T | undefined} */ (wishes.find((wish) => choices.some((choice) => choice === wish)));
}

export let language = /** @type {"zh" | "en"} */ ("en");
export let theme = /** @type {"light" | "dark"} */ ("light");

/** Settles both preferences. Called before each drawing. */
export function applyPreferences() {
  language = chosen("lang", ["zh", "en"]) ?? (navigator.language.startsWith("zh") ? "zh" : "en");
  theme = chosen("theme", ["light", "dark"]) ?? (darkScreen.matches ? "dark" : "light");
  document.documentElement.lang = t("en", "zh-CN");
  document.documentElement.dataset.theme = theme;
}

/**
 * @param {"lang" | "theme"} name
 * @param {string} value
 */
export function prefer(name, value) {
  storage()?.setItem(`footfall-${name}`, value);
  go(here({ [name]: shareKey || !storage() ? value : null }), { replace: true });
}

/**
 * Every text is written in both languages where it is used, so neither can be missing, and a page's
 * words load with the page.
 * @template T
 * @param {T} english
 * @param {T} chinese
 */
export const t = (english, chinese) => (language === "zh" ? chinese : english);
