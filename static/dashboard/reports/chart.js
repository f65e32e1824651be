/** A line chart of one metric over time, with an earlier period behind it. */

import { html, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import uPlot from "../../vendor/uplot.js";
import { language, theme } from "../preferences.js";

/**
 * @typedef {object} Lines
 * @property {(number | null)[]} values
 * @property {(number | null)[]} earlier by position
 * @property {number} open the index of the bucket that is still filling, or -1
 * @property {(index: number) => string} tick
 * @property {(value: number) => string} scale
 * @property {boolean} whole whether the values are counts
 */

/** Tick distances that suit hours and days alike. */
const STRIDES = [1, 2, 3, 4, 6, 7, 12, 14, 24, 48, 72, 96, 168, 336, 672, 1344];
const WHOLE = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

/**
 * @param {HTMLElement} box
 * @param {Lines} lines
 * @param {(cursor: {index: number, left: number} | null) => void} moved
 */
function plot(box, { values, earlier, open, tick, scale, whole }, moved) {
  const style = getComputedStyle(box);
  const [accent, faint, line, muted] = ["accent", "faint", "line", "muted"].map((name) =>
    style.getPropertyValue(`--${name}`).trim(),
  );
  const axis = { stroke: muted, font: `12px ${style.fontFamily}`, ticks: { show: false } };
  /** @param {uPlot} chart */
  function fill({ ctx, bbox }) {
    const gradient = ctx.createLinearGradient(0, bbox.top, 0, bbox.top + bbox.height);
    gradient.addColorStop(0, `${accent}33`);
    gradient.addColorStop(1, `${accent}05`);
    return gradient;
  }
  const dots = { show: true, size: 5, fill: accent, filter: lonePoints };
  const current = { stroke: accent, width: 2, fill, points: dots };
  /** @type {uPlot.Options} */
  const options = {
    width: box.clientWidth,
    height: box.clientHeight,
    padding: [10, 20, 0, 0],
    legend: { show: false },
    scales: {
      x: { time: false, range: values.length > 1 ? [0, values.length - 1] : [-1, 1] },
      y: { range: (_, __, top) => [0, top ? uPlot.rangeNum(0, top, 0.1, true)[1] : 1] },
    },
    axes: [
      {
        ...axis,
        grid: { show: false },
        size: 32,
        gap: 10,
        space: 64,
        incrs: STRIDES,
        values: (_, at) => at.map((index) => (index in values ? tick(index) : "")),
      },
      {
        ...axis,
        grid: { stroke: line, width: 1 },
        size: 58,
        space: 40,
        ...(whole && { incrs: WHOLE }),
        values: (_, at) => at.map(scale),
      },
    ],
    series: [
      {},
      { stroke: faint, width: 1.5, points: { show: false } },
      current,
      { ...current, dash: [4, 4] },
    ],
    cursor: {
      y: false,
      move: (chart, left, top) => [left < 0 ? left : chart.valToPos(chart.posToIdx(left), "x"), top],
      drag: { x: false, y: false },
      points: { size: 8, fill: (_, series) => (series > 1 ? accent : faint) },
    },
    hooks: {
      setCursor: [
        (chart) => {
          const index = chart.cursor.idx;
          moved(
            typeof index === "number"
              ? { index, left: chart.valToPos(index, "x") + chart.over.offsetLeft }
              : null,
          );
        },
      ],
    },
  };
  // The stretch up to the open bucket is dashed, since its fall is only time that has yet to pass.
  const settled = values.map((value, index) => (index === open ? null : value));
  const filling = values.map((value, index) => (index === open || index === open - 1 ? value : null));
  const behind = values.map((_, index) => earlier[index] ?? null);
  return new uPlot(options, [values.map((_, index) => index), behind, settled, filling], box);
}

/**
 * The points with no neighbour, which a line alone would leave unseen.
 * @param {uPlot} chart
 * @param {number} series
 */
function lonePoints(chart, series) {
  const values = Array.from(chart.data[series], (value) => typeof value === "number");
  return values.flatMap((known, index) => (known && !values[index - 1] && !values[index + 1] ? [index] : []));
}

/**
 * @param {object} props
 * @param {Lines} props.lines
 * @param {unknown} props.source the chart is drawn again when this changes
 * @param {string} props.label
 * @param {(index: number) => unknown} props.tooltip
 * @param {(index: number) => void} [props.pick]
 */
export function Chart({ lines, source, label, tooltip, pick }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const [cursor, setCursor] = useState(/** @type {{index: number, left: number} | null} */ (null));
  useLayoutEffect(() => {
    const element = /** @type {HTMLElement} */ (box.current);
    const chart = plot(element, lines, setCursor);
    const watcher = new ResizeObserver(() =>
      chart.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    watcher.observe(element);
    return () => {
      watcher.disconnect();
      chart.destroy();
    };
  }, [source, theme, language]);

  const shown = cursor && cursor.index in lines.values ? cursor : null;
  /** @param {PointerEvent} event A tap only shows the tooltip. */
  const click = (event) => shown && event.pointerType === "mouse" && pick?.(shown.index);
  return html`<div class="chart ${pick ? "pickable" : ""}">
    <div ref=${box} role="img" aria-label=${label} onClick=${click}></div>
    ${
      shown &&
      html`<div
        class="tooltip ${shown.index < lines.values.length / 2 ? "" : "flipped"}"
        style=${{ left: `${shown.left}px` }}
      >
        ${tooltip(shown.index)}
      </div>`
    }
  </div>`;
}
