/** A row of totals, each beside the earlier period's. Choosing one makes it the page's metric. */

import { html } from "../../vendor/preact.js";
import { clock, date } from "../format.js";
import { addDays, length } from "../periods.js";
import { t } from "../preferences.js";
import { here } from "../router.js";
import { Loaded } from "../ui/states.js";
import { figure, label, metric } from "./catalog.js";
import { Change } from "./change.js";
import { Missing } from "./missing.js";
import { compared, useReport } from "./view.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("../types.js").Report} Report */

/** In a longer period, the rest of today weighs too little to be worth another query. */
const SHORT_DAYS = 14;

/**
 * A period that is still running would always seem to have fallen. So its changes are taken over the part
 * that has ended (today's hours, or the days before today), and the same part of the earlier period.
 * @param {View} view
 * @returns {{until: string, view: View | null} | undefined} no view in the day's first hour
 */
function endedPart(view) {
  const { site, to, earlier, filters } = view;
  const days = length(view);
  if (!earlier || to !== site.today || days > SHORT_DAYS || days !== length(earlier)) return;
  if (days > 1) {
    const shorter = { ...view, to: addDays(to, -1), earlier: { ...earlier, to: addDays(earlier.to, -1) } };
    return { until: date(shorter.to), view: shorter };
  }
  const hour = Number(clock(site.timezone).slice(11, 13));
  const ended = { name: "hour_of_day", operator: "=|", value: [...Array(hour).keys()].join("|") };
  return { until: `${hour}:00`, view: hour ? { ...view, filters: [...filters, ended] } : null };
}

/** @param {{view: View, metrics: string[], chosen: string}} props */
export function Figures({ view, metrics, chosen }) {
  const { catalog } = view;
  const ended = endedPart(view);
  // Today is shown beside the whole of the earlier day. Longer periods show the two parts that were compared.
  const inParts = ended && length(view) > 1;
  const [asked, whole] = [{ metrics: metrics.join() }, inParts ? { ...view, earlier: null } : view];
  const answer = useReport(whole, { ...asked, ...compared(whole) });
  const fair = useReport(ended?.view ?? null, { ...asked, ...compared(ended?.view ?? view) });
  const yesterday = view.from === view.site.today && view.earlier?.from === addDays(view.from, -1);
  const versus = yesterday ? t("Yesterday", "昨日") : t("Earlier", "上期");

  /** @type {(report: Partial<Report>, name: string) => unknown} */
  function tile(report, name) {
    const paired = !ended ? report : fair.loading ? undefined : fair.data;
    const [now, before] = [paired?.totals?.[name], paired?.previous?.totals?.[name]];
    const brief = (/** @type {number} */ value) => figure(catalog, name, value, 1e6);
    const other = inParts ? before : report.previous?.totals?.[name];
    const lead = inParts ? `${brief(now)} ${t("vs.", "对比")}` : versus;
    return html`<a
      key=${name}
      class="figure"
      href=${here({ metric: name })}
      data-replace
      aria-current=${name === chosen}
      title=${t(metric(catalog, name)?.definition, undefined)}
    >
      <span>${label(catalog, name)}</span>
      <strong>${figure(catalog, name, report.totals?.[name], 1e7)}</strong>
      ${
        view.earlier &&
        html`<small>
            <${Change} name=${name} now=${now} before=${before} />
            ${ended && before ? html`<span>${t(`as of ${ended.until}`, `截至 ${ended.until}`)}</span>` : null}
          </small>
          <small>${other === undefined || now === null ? null : `${lead} ${brief(other)}`}</small>`
      }
    </a>`;
  }
  // The tiles are drawn before their figures arrive, so that the page does not jump.
  const state = answer.estimated || answer.error || !fair.estimated ? answer : fair;
  return html`<${Loaded} answer=${{ ...state, data: answer.data ?? {} }}>
    ${(/** @type {Partial<Report>} */ report) =>
      html`<div class="figures">${metrics.map((name) => tile(report, name))}</div>
        <${Missing} catalog=${catalog} report=${report} />`}
  <//>`;
}
