/** Where visitors are: China's 34 divisions as a grid of equal tiles, which draws no border, and a list. */

import { html } from "../../vendor/preact.js";
import { t } from "../preferences.js";
import { Loaded } from "../ui/states.js";
import { figure, label } from "./catalog.js";
import { List } from "./list.js";
import { address, narrowed, pinned, useReport, without } from "./view.js";

/** @typedef {import("./view.js").View} View */

/** North to south: each row's first column, then its tiles' ISO 3166-2 codes and names. */
const ROWS = /** @type {[number, ...string[]][]} */ ([
  [7, "HL 黑龙江 Heilongjiang"],
  [4, "NM 内蒙古 Inner Mongolia", "BJ 北京 Beijing", "LN 辽宁 Liaoning", "JL 吉林 Jilin"],
  [
    1,
    "XJ 新疆 Xinjiang",
    "GS 甘肃 Gansu",
    "NX 宁夏 Ningxia",
    "SX 山西 Shanxi",
    "HE 河北 Hebei",
    "TJ 天津 Tianjin",
  ],
  [1, "XZ 西藏 Tibet", "QH 青海 Qinghai", "SN 陕西 Shaanxi", "HA 河南 Henan", "SD 山东 Shandong"],
  [
    2,
    "SC 四川 Sichuan",
    "CQ 重庆 Chongqing",
    "HB 湖北 Hubei",
    "AH 安徽 Anhui",
    "JS 江苏 Jiangsu",
    "SH 上海 Shanghai",
  ],
  [2, "YN 云南 Yunnan", "GZ 贵州 Guizhou", "HN 湖南 Hunan", "JX 江西 Jiangxi", "ZJ 浙江 Zhejiang"],
  [3, "GX 广西 Guangxi", "GD 广东 Guangdong", "FJ 福建 Fujian", "TW 台湾 Taiwan"],
  [3, "HI 海南 Hainan", "MO 澳门 Macao", "HK 香港 Hong Kong"],
]);
const TILES = ROWS.flatMap(([first, ...tiles], row) =>
  tiles.map((tile, column) => {
    const [code, chinese, ...english] = tile.split(" ");
    return { code, chinese, english: english.join(" "), gridArea: `${row + 1} / ${first + column}` };
  }),
);

/** @param {{view: View, metric: string, drills?: boolean}} props `drills`: a tile opens its cities. */
export function Grid({ view, metric, drills }) {
  // The other provinces stay in sight when one is chosen, so that the reader can move between them.
  const country = without(view, "province", "city");
  const answer = useReport(narrowed(country, "province", "CN-", "=^"), {
    by: "province",
    metrics: metric,
    totals: "0",
  });
  /** @param {Partial<import("../types.js").Report>} report */
  function tiles({ rows = [] }) {
    const values = new Map(rows.map((row) => [row.province, row[metric]]));
    const top = Math.max(1, ...values.values());
    /** @param {(typeof TILES)[number]} tile */
    function draw({ code, chinese, english, gridArea }) {
      const province = `CN-${code}`;
      const value = values.get(province) ?? 0;
      const chosen = pinned(view, "province") === province;
      const link = address(chosen ? country : narrowed(country, "province", province), {
        places: drills && !chosen ? "city" : null,
      });
      const text = `${t(english, chinese)}: ${figure(view.catalog, metric, value)}`;
      // The square root keeps small provinces apart beside one that dwarfs them.
      const heat = Math.ceil(Math.sqrt(value / top) * 5);
      return html`<a
        href=${link}
        class="heat-${heat}"
        style=${{ gridArea }}
        title=${text}
        aria-current=${chosen}
      >
        <span data-short=${t(code, chinese)}><span>${t(english, chinese)}</span></span>
        <small>${value ? figure(view.catalog, metric, value, 1e4) : "–"}</small>
      </a>`;
    }
    return html`<div class="tiles">
      <p class="scale">${label(view.catalog, metric)}<span>${[1, 2, 3, 4, 5].map((heat) => html`<i class="heat-${heat}"></i>`)}</span></p>
      ${TILES.map(draw)}
    </div>`;
  }
  return html`<div class="map">
    <${Loaded} answer=${{ ...answer, data: answer.data ?? {} }}>${tiles}<//>
  </div>`;
}

/** @param {{view: View, title: string, metrics: string[]}} props */
export function Places({ view, title, metrics }) {
  const country = pinned(view, "country") ?? pinned(view, "province")?.slice(0, 2) ?? "CN";
  const inChina = ["CN", "HK", "MO", "TW"].includes(country);
  const tabs = [
    { by: "province", label: inChina ? t("Provinces", "省份") : t("Regions", "州/省"), opens: "city" },
    { by: "city", label: t("Cities", "城市") },
    { by: "country", label: t("Country/Region", "国家/地区"), opens: "province" },
    { by: "isp", label: t("Carriers", "运营商") },
    { by: "network", label: t("Network types", "网络类型") },
  ];
  return html`<${List}
    wide
    view=${view}
    name="places"
    title=${title}
    tabs=${tabs}
    metrics=${metrics}
    limit=${10}
  >
    ${inChina && html`<${Grid} drills view=${view} metric=${metrics[0]} />`}
  <//>`;
}
