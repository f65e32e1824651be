/** Date ranges: the presets, their neighbours and what they are compared with. Dates are `YYYY-MM-DD`. */

import { wallTime } from "./format.js";
import { t } from "./preferences.js";

/** @typedef {{from: string, to: string}} Range */

const DAY = 86_400_000;

/** @param {number} time */
const written = (time) => new Date(time).toISOString().slice(0, 10);

/** @type {(day: string, count: number) => string} */
export const addDays = (day, count) => written(wallTime(day).getTime() + count * DAY);

/** @type {(day: string, months: number) => string} The first day of the month that lies `months` on. */
function monthStart(day, months) {
  const date = wallTime(day);
  return written(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + months));
}

/** @param {Range} range */
export const length = ({ from, to }) => (wallTime(to).getTime() - wallTime(from).getTime()) / DAY + 1;

/** @type {(range: Range, days: number) => Range} */
const moved = ({ from, to }, days) => ({ from: addDays(from, days), to: addDays(to, days) });

/**
 * @param {string} today
 * @returns {(Range & {name: string, label: string})[]}
 */
export function presets(today) {
  /** @param {number} days */
  const last = (days) => ({
    name: `${days}d`,
    label: t(`Last ${days} days`, `最近${days}天`),
    from: addDays(today, 1 - days),
    to: today,
  });
  const month = monthStart(today, 0);
  return [
    { ...last(1), name: "today", label: t("Today", "今天") },
    { ...moved(last(1), -1), name: "yesterday", label: t("Yesterday", "昨天") },
    last(7),
    last(30),
    last(90),
    { name: "month", label: t("This month", "本月"), from: month, to: today },
    {
      name: "last-month",
      label: t("Last month", "上月"),
      from: monthStart(today, -1),
      to: addDays(month, -1),
    },
    { name: "year", label: t("This year", "今年"), from: `${today.slice(0, 4)}-01-01`, to: today },
    { name: "12m", label: t("Last 12 months", "最近12个月"), from: monthStart(today, -11), to: today },
  ];
}

/**
 * The range of the same length just before (-1) or after (1). Whole months step by months.
 * @param {Range} range
 * @param {number} direction
 * @returns {Range}
 */
export function neighbour(range, direction) {
  const wholeMonths = range.from.endsWith("-01") && addDays(range.to, 1).endsWith("-01");
  if (!wholeMonths) return moved(range, direction * length(range));
  const months = Math.round(length(range) / 30.44) * direction;
  return { from: monthStart(range.from, months), to: addDays(monthStart(range.to, months + 1), -1) };
}

/**
 * Reads `FROM..TO`.
 * @param {string} text
 * @returns {Range | undefined}
 */
export function parseRange(text) {
  const days = /^(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)$/.exec(text)?.slice(1).sort();
  if (days?.every((day) => wallTime(day).toJSON()?.startsWith(day))) return { from: days[0], to: days[1] };
}

/** @param {Range} range */
export const writeRange = ({ from, to }) => `${from}..${to}`;

/**
 * The earlier range for a choice in the toolbar. A year is 52 weeks, so that weekdays match.
 * @param {string} choice
 * @param {Range} range
 */
export function comparison(choice, range) {
  if (choice === "off") return null;
  if (choice === "week") return moved(range, -7);
  if (choice === "year") return moved(range, -364);
  return parseRange(choice) ?? neighbour(range, -1);
}

/**
 * The trend's intervals that suit a range, the usual one first.
 * @param {Range} range
 */
export function intervals(range) {
  const days = length(range);
  if (days <= 2) return ["hour"];
  if (days <= 14) return ["day", "hour"];
  if (days <= 92) return days <= 31 ? ["day", "week"] : ["day", "week", "month"];
  return days <= 200 ? ["week", "day", "month"] : ["month", "day", "week"];
}
