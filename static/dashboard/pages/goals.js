/** Goals with their conversions, where those came from, and funnels with their drop-off. */

import { html, useState } from "../../vendor/preact.js";
import { useAnswer } from "../api.js";
import { number, percent } from "../format.js";
import { EditButtons, stepTypes } from "../manage/goals.js";
import { t } from "../preferences.js";
import { label } from "../reports/catalog.js";
import { Headline } from "../reports/headline.js";
import { Bars, List, MoreLink } from "../reports/list.js";
import { Orders } from "../reports/orders.js";
import { Toolbar } from "../reports/toolbar.js";
import { address, narrowed, pinned, question, useReport, without } from "../reports/view.js";
import { Empty, Loaded } from "../ui/states.js";

/** @typedef {{view: import("../reports/view.js").View, site: import("../types.js").Site, changed: () => void}} Props */

const METRICS = ["conversions", "conversion_rate", "revenue"];

/** @param {Props} props */
function GoalTable(props) {
  const { view, site } = props;
  const answer = useReport(without(view, "goal"), { by: "goal", metrics: METRICS.join(), totals: "0" });
  /** @param {string} name */
  const tools = (name) =>
    html`<${EditButtons} ...${props} list="goals" item=${site.goals.find((goal) => goal.name === name)} />`;
  /** @param {Partial<import("../types.js").Report>} report */
  function table({ rows }) {
    // A goal that nobody reached has no row, and must still be there to edit.
    const nothing = rows && Object.fromEntries(METRICS.map((name) => [name, 0]));
    const all = site.goals.map(
      ({ name }) => rows?.find((row) => row.goal === name) ?? { goal: name, ...nothing },
    );
    return html`<${Bars}
      catalog=${view.catalog}
      by="goal"
      metrics=${METRICS}
      rows=${all}
      link=${(/** @type {string} */ name) => address(narrowed(view, "goal", name))}
      extra=${tools}
    />`;
  }
  return html`${table(answer.data ?? {})} ${(answer.error ?? answer.estimated) && html`<${Loaded} answer=${answer}>${() => null}<//>`}
    <div class="spread">
      <p class="hint">${t(
        "Choose a goal to see its trend, and where its conversions came from.",
        "点击目标，查看其趋势和转化来源。",
      )}</p>
      <${MoreLink} view=${without(view, "goal")} by="goal" />
    </div>`;
}

/** @param {{view: Props["view"]}} props */
function Conversions({ view }) {
  /** @param {string[]} names */
  const tabs = (names) => names.map((by) => ({ by, label: label(view.catalog, by) }));
  const shared = { view, metrics: METRICS, exact: true };
  return html`<div class="panels">
    <${Headline} view=${view} metrics=${[...METRICS, "orders"]} />
    <${List}
      ...${shared}
      name="sources"
      title=${t("Sources", "来源分析")}
      tabs=${tabs(["source", "channel", "utm_campaign", "entry_page"])}
    />
    <${List}
      ...${shared}
      name="visitors"
      title=${t("Visitors", "访客")}
      tabs=${tabs(["province", "device", "browser", "visitor_type"])}
    />
  </div>`;
}

/** @typedef {import("../types.js").Step & {visits: number, rate: number, drop_off: number}} Stage */

/** @param {Props & {item: import("../types.js").Funnel}} props */
function Funnel(props) {
  const { view, item } = props;
  const answer = useAnswer(question(view, "funnel", { name: item.name }));
  /** @type {(stage: Stage, index: number, all: Stage[]) => unknown} */
  function stage({ type, pattern, visits, rate, drop_off }, index, all) {
    const before = all[index - 1];
    const [lost, share] = [number((before?.visits ?? visits) - visits), percent(drop_off)];
    const dropped = t(`${lost} dropped off (${share})`, `流失 ${lost}（${share}）`);
    return html`<li style=${{ "--share": rate, "--before": before?.rate ?? rate }}>
      <p title=${pattern}><span class="hint">${index + 1}. ${stepTypes()[type]}</span> ${pattern}</p>
      <p><strong>${number(visits)}</strong> <span class="hint">${percent(rate)}</span></p>
      <i></i>
      <p class="hint">
        ${before ? drop_off > 0 && dropped : t("Visits that entered", "进入漏斗的访问")}
      </p>
    </li>`;
  }
  return html`<section class="card stack" aria-label=${item.name}>
    <div class="heading">
      <h3>${item.name}</h3>
      <div class="row-tools"><${EditButtons} ...${props} list="funnels" /></div>
    </div>
    <${Loaded} answer=${answer}>${(/** @type {{steps: Stage[]}} */ { steps }) => html`<ol class="funnel">${steps.map(stage)}</ol>`}<//>
  </section>`;
}

/** @param {Props} props */
export function Goals(props) {
  const { view, site } = props;
  const chosen = pinned(view, "goal") !== undefined;
  const [strikes, setStrikes] = useState(0);
  const version = JSON.stringify([site.goals, strikes]);
  const noGoals = t(
    "A goal is a page, an event or an order that you want visits to reach.",
    "目标是你希望访客到达的页面、触发的事件或完成的订单。",
  );
  const noFunnels = t(
    "A funnel follows visits through up to eight steps, and shows where they drop off.",
    "漏斗按顺序跟踪最多八个步骤，显示访问在哪一步流失。",
  );
  // Keyed by their definitions, so that an edit or a strike asks for the figures again.
  return html`<${Toolbar} view=${view} compare=${chosen && "previous"} />
    <section class="card stack goals" aria-label=${t("Goals", "转化目标")}>
      <div class="heading"><h2>${t("Goals", "转化目标")}</h2><${EditButtons} ...${props} list="goals" /></div>
      ${site.goals.length ? html`<${GoalTable} key=${version} ...${props} />` : html`<${Empty}>${noGoals}<//>`}
    </section>
    ${chosen && html`<${Conversions} key=${version} view=${view} />`}
    <div class="heading"><h2>${t("Funnels", "转化漏斗")}</h2><${EditButtons} ...${props} list="funnels" /></div>
    ${site.funnels.map((funnel) => html`<${Funnel} key=${JSON.stringify([funnel, strikes])} ...${props} item=${funnel} />`)}
    ${!site.funnels.length && html`<div class="card"><${Empty}>${noFunnels}<//></div>`}
    <${Orders} key=${`orders${strikes}`} view=${view} struck=${() => setStrikes(strikes + 1)} />`;
}
