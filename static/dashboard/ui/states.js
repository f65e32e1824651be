/** What a panel shows while it loads, when it has nothing, and when it fails. */

import { html, useEffect, useState } from "../../vendor/preact.js";
import { ApiError } from "../api.js";
import { fullDate } from "../format.js";
import { t } from "../preferences.js";

export const Loading = () =>
  html`<div class="state" role="status" aria-busy="true" aria-label=${t("Loading", "加载中")}>
    <span class="spinner"></span>
  </div>`;

/** @param {{children?: unknown}} props */
export const Empty = ({ children }) =>
  html`<div class="state"><p>${children ?? t("No data for this period", "该时段暂无数据")}</p></div>`;

/** @param {{error: ApiError, retry: () => void}} props */
export function Failure({ error, retry }) {
  if (error.earliest) {
    const day = fullDate(error.earliest);
    return html`<${Empty}>
      ${t(
        `This needs details that are kept from ${day}. Choose a later period, or remove filters.`,
        `此报表需要访问明细，而明细最早只保留到 ${day}。请选择更近的时段，或去掉筛选条件。`,
      )}
    <//>`;
  }
  return html`<div class="state failure" role="alert">
    <p>${error.message}</p>
    <button class="button" onClick=${retry}>${t("Try again", "重试")}</button>
  </div>`;
}

/** @param {{error?: ApiError, retry: () => void}} props `error` is why there is no exact answer. */
function Estimate({ error, retry }) {
  if (!error)
    return html`<p class="estimate" role="status">${t("Estimate. Counting exactly…", "估算值，正在精确统计…")}</p>`;
  return html`<p class="estimate" role="status" title=${error.message}>
    ${t("Estimate. The exact count failed.", "估算值，精确统计未能完成。")}
    <button class="link" onClick=${retry}>${t("Try again", "重试")}</button>
  </p>`;
}

/**
 * Draws `children(data)` once an answer is there. The last answer stays, dimmed, while the next one loads.
 * @template T
 * @param {{answer: import("../api.js").Answer<T>, children: (data: T) => unknown}} props
 */
export function Loaded({ answer, children }) {
  const { data, error, estimated, loading, reload } = answer;
  if (error && !estimated) return html`<${Failure} error=${error} retry=${reload} />`;
  if (data === undefined) return html`<${Loading} />`;
  return html`<div class="loaded" aria-busy=${loading}>
    ${children(data)} ${estimated && html`<${Estimate} error=${error} retry=${reload} />`}
  </div>`;
}

/**
 * A component whose module is fetched when it is first shown.
 * @param {() => Promise<Record<string, any>>} load
 * @param {string} name which of the module's exports
 */
export function onDemand(load, name) {
  /** @type {unknown} */
  let loaded;
  /** @param {object} props */
  return function OnDemand(props) {
    const [outcome, setOutcome] = useState("");
    useEffect(() => {
      load().then(
        (module) => {
          loaded = module[name];
          setOutcome("loaded");
        },
        () => setOutcome("failed"),
      );
    }, []);
    if (loaded) return html`<${loaded} ...${props} />`;
    if (outcome !== "failed") return html`<${Loading} />`;
    const error = new ApiError(0, { error: t("This page could not be loaded.", "页面加载失败。") });
    return html`<${Failure} error=${error} retry=${() => location.reload()} />`;
  };
}
