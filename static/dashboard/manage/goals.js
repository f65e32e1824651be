/** The editors of goals and funnels. */

import { html, useState } from "../../vendor/preact.js";
import { send } from "../api.js";
import { t } from "../preferences.js";
import { address, pinned, without } from "../reports/view.js";
import { go } from "../router.js";
import { DialogButton, Field, Form, IconButton, options, RemoveButton, withValue } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";

/** @typedef {import("../types.js").Step} Step */
/** @typedef {import("../types.js").Goal | import("../types.js").Funnel} Item */
/** @typedef {{view: import("../reports/view.js").View, changed: () => void, list: "goals" | "funnels", item?: Item}} Props */

const MOST_STEPS = 8;
/** @type {Step} */
const BLANK = { type: "pageview", pattern: "" };

export const stepTypes = () => ({
  pageview: t("Page", "页面"),
  event: t("Event", "事件"),
  order: t("Order", "订单"),
});

/** @param {{step: Step, label: string, change: (step: Step) => void, children: unknown}} props */
function StepFields({ step, label, change, children }) {
  /** @param {string} value */
  const retype = (value) =>
    change({ type: /** @type {Step["type"]} */ (value), pattern: value === "order" ? "*" : "" });
  return html`<div class="step-fields" role="group" aria-label=${label}>
    <select aria-label=${t("Kind", "类型")} value=${step.type} onChange=${withValue(retype)}>
      ${options(Object.entries(stepTypes()))}
    </select>
    <input
      aria-label=${t("Pattern", "匹配规则")}
      placeholder=${step.type === "pageview" ? "/thanks*" : "signup"}
      autocapitalize="none"
      required
      value=${step.pattern}
      onInput=${withValue((pattern) => change({ ...step, pattern }))}
    />
    ${children}
  </div>`;
}

/**
 * Replaces the item, adds one, or without `edited` deletes it. The API takes whole lists, so the list is
 * read afresh: another owner may have changed it since this page was opened.
 * @param {Props} props
 * @param {Item} [edited]
 */
async function store({ view, list, item, changed }, edited) {
  const path = `sites/${view.site.id}`;
  /** @type {Item[]} */
  const items = (await send("GET", path))[list];
  if (edited?.name !== item?.name && items.some(({ name }) => name === edited?.name)) {
    throw new Error(t("That name is taken.", "该名称已被使用。"));
  }
  const place = items.findIndex(({ name }) => name === item?.name);
  items.splice(place < 0 ? items.length : place, 1, ...(edited ? [edited] : []));
  await send("PATCH", path, { [list]: items });
  if (list === "goals" && pinned(view, "goal") === item?.name)
    go(address(without(view, "goal")), { replace: true });
  changed();
}

/** @param {Props & {close: () => void}} props */
function Editor(props) {
  const { list, item, close } = props;
  const funnel = list === "funnels";
  const fresh = funnel ? [BLANK, BLANK] : [BLANK];
  const [steps, setSteps] = useState(item ? ("steps" in item ? item.steps : [item.step]) : fresh);

  /** @param {FormData} fields */
  async function save(fields) {
    const name = String(fields.get("name")).trim();
    const trimmed = steps.map((step) => ({ ...step, pattern: step.pattern.trim() }));
    await store(props, funnel ? { name, steps: trimmed } : { name, step: trimmed[0] });
    close();
  }
  /** @type {(step: Step, index: number) => unknown} */
  const row = (step, index) =>
    html`<${StepFields}
      step=${step}
      label=${t(`Step ${index + 1}`, `第 ${index + 1} 步`)}
      change=${(/** @type {Step} */ next) => setSteps(steps.map((old, at) => (at === index ? next : old)))}
    >
      ${
        funnel &&
        html`<${IconButton}
            icon="up"
            label=${t("Move up", "上移")}
            disabled=${!index}
            onClick=${() => setSteps([...steps.slice(0, index - 1), step, steps[index - 1], ...steps.slice(index + 1)])}
          />
          <${IconButton}
            icon="close"
            label=${t("Remove step", "删除步骤")}
            disabled=${steps.length <= 2}
            onClick=${() => setSteps(steps.filter((_, at) => at !== index))}
          />`
      }
    <//>`;
  return html`<${Form} action=${save} submit=${t("Save", "保存")}>
    <${Field} name="name" label=${t("Name", "名称")} defaultValue=${item?.name} required />
    <fieldset class="field">
      <legend>${funnel ? t("Steps, in order", "步骤（按先后顺序）") : t("Reached by", "转化条件")}</legend>
      ${steps.map(row)}
      <p class="hint">
        ${t(
          "A page's path, an event's name or an order's id; * stands for any text. It also applies to hits already stored.",
          "填写页面路径、事件名称或订单号，* 代表任意字符。对已有数据同样生效。",
        )}
      </p>
    </fieldset>
    ${
      funnel &&
      steps.length < MOST_STEPS &&
      html`<button type="button" class="button" onClick=${() => setSteps([...steps, BLANK])}>
        <${Icon} name="plus" />${t("Add a step", "添加步骤")}
      </button>`
    }
  <//>`;
}

/**
 * The button that adds a goal or a funnel or, given an item, those that edit and delete it.
 * @param {Props} props
 */
export function EditButtons(props) {
  const { view, list, item } = props;
  if (view.site.role === "viewer") return null;
  const editor = (/** @type {() => void} */ close) => html`<${Editor} ...${props} close=${close} />`;
  if (!item) {
    const label = list === "goals" ? t("Add a goal", "添加目标") : t("Add a funnel", "添加漏斗");
    return html`<${DialogButton} icon="plus" label=${label}>${editor}<//>`;
  }
  return html`<${DialogButton}
    look="icon"
    icon="edit"
    label=${t(`Edit “${item.name}”`, `编辑“${item.name}”`)}
  >${editor}<//>
    <${RemoveButton}
      name=${item.name}
      warning=${t("Only the definition is deleted. The hits stay.", "只删除这项设置，访问数据不受影响。")}
      action=${() => store(props)}
    />`;
}
