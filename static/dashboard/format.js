/** Numbers, durations and dates as the reader's language writes them. */

import { t } from "./preferences.js";

const locale = () => t("en", "zh-CN");

/** @param {number} value */
export const number = (value, digits = 0) =>
  value.toLocaleString(locale(), { maximumFractionDigits: digits });

/** @param {number} value 12.3K, or 1.23万 */
export const compact = (value) =>
  value.toLocaleString(locale(), { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} ratio */
export const percent = (ratio) =>
  ratio.toLocaleString(locale(), {
    style: "percent",
    minimumFractionDigits: 1,
    maximumFractionDigits: ratio < 0.001 ? 3 : 1,
  });

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.round(seconds);
  const [h, m, s] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  if (h) return t(`${h}h ${m}m`, `${h}小时${m}分`);
  return m ? t(`${m}m ${s}s`, `${m}分${s}秒`) : t(`${s}s`, `${s}秒`);
}

/**
 * A metric's value, in the format that the catalog gives it.
 * @param {number | null | undefined} value
 * @param {string} format
 * @param {number} compactFrom counts from this size up are shortened
 */
export function measure(value, format, compactFrom = Infinity) {
  if (value === null || value === undefined) return "–";
  if (format === "ratio") return percent(value);
  if (format === "seconds") return duration(value);
  if (Math.abs(value) >= compactFrom) return compact(value);
  return number(value, format === "count" || Math.abs(value) >= 1000 ? 0 : 2);
}

/**
 * The API speaks in the site's wall time. Reading it as UTC, and writing it as UTC, keeps the browser's
 * own zone out of it.
 * @param {string} text `2027-01-02`, with or without a time
 */
export const wallTime = (text) => new Date(`${text.slice(0, 10)}T${text.slice(11, 16) || "00:00"}Z`);

/**
 * @param {string} text
 * @param {Intl.DateTimeFormatOptions} [parts]
 */
export const date = (text, parts = { month: "short", day: "numeric" }) =>
  wallTime(text).toLocaleDateString(locale(), { ...parts, timeZone: "UTC" });

/** @param {string} text */
export const fullDate = (text) => date(text, { year: "numeric", month: "short", day: "numeric" });

/** @type {(day: string, text: string) => string} */
function withWeekday(day, text) {
  const weekday = date(day, { weekday: "short" });
  return t(`${weekday}, ${text}`, `${text} ${weekday}`);
}

/** @param {{from: string, to: string}} range */
export function dateRange({ from, to }) {
  if (from === to) return withWeekday(from, fullDate(from));
  if (from.slice(0, 4) !== to.slice(0, 4)) return `${fullDate(from)} – ${fullDate(to)}`;
  return t(`${date(from)} – ${fullDate(to)}`, `${fullDate(from)} – ${date(to)}`);
}

/**
 * A time dimension's value: brief for an axis, in full for a tooltip.
 * @param {string} dimension
 * @param {string | number} value
 */
export function bucket(dimension, value, full = false) {
  const text = String(value);
  if (dimension === "hour_of_day") {
    const hour = text.padStart(2, "0");
    return full ? `${hour}:00–${hour}:59` : `${hour}:00`;
  }
  if (dimension === "month") return date(text, { year: "numeric", month: "short" });
  if (dimension === "week") return full ? t(`Week of ${date(text)}`, `${date(text)}起的一周`) : date(text);
  if (dimension === "day") return full ? withWeekday(text, date(text)) : date(text);
  return full ? `${date(text)} ${text.slice(11, 16)}` : text.slice(11, 16);
}

/**
 * What a clock in `timeZone` shows at an instant, as `2027-01-02 15:04:05`.
 * @param {string} timeZone
 */
export const clock = (timeZone, instant = new Date()) => instant.toLocaleString("sv", { timeZone });
