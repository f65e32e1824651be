/** The editors of goals and funnels. */

import { html, useState } from "../../vendor/preact.js";
import { send } from "../api.js";
import { t } from "../preferences.js";
import { DialogButton, Field, Form, IconButton, options, RemoveButton, withValue } from "../ui/forms.js";
import { Icon } from "../ui/icons.js";

/** @typedef {import("../types.js").Step} Step */
/** @typedef {import("../types.js").Goal | import("../types.js").Funnel} Item */
/** @typedef {{site: import("../types.js").Site, changed: () => void, list: "goals" | "funnels", item?: Item}} Props */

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

/** @type {(props: Props, items: Item[]) => Promise<void>} */
const store = ({ site, list, changed }, items) =>
  send("PATCH", `sites/${site.id}`, { [list]: items }).then(changed);

/** @param {Props & {close: () => void}} props */
function Editor(props) {
  const { site, list, item, close } = props;
  const funnel = list === "funnels";
  const fresh = funnel ? [BLANK, BLANK] : [BLANK];
  const [steps, setSteps] = useState(item ? ("steps" in item ? item.steps : [item.step]) : fresh);

  /** @param {FormData} fields */
  async function save(fields) {
    const name = String(fields.get("name")).trim();
    const others = site[list].filter((other) => other.name !== item?.name);
    if (others.some((other) => other.name === name))
      throw new Error(t("That name is taken.", "该名称已被使用。"));
    const trimmed = steps.map((step) => ({ ...step, pattern: step.pattern.trim() }));
    const edited = funnel ? { name, steps: trimmed } : { name, step: trimmed[0] };
    await store(
      props,
      item ? site[list].map((other) => (others.includes(other) ? other : edited)) : [...others, edited],
    );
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
  const { site, list, item } = props;
  if (site.role === "viewer") return null;
  const editor = (/** @type {() => void} */ close) => html`<${Editor} ...${props} close=${close} />`;
  if (!item) {
    const label = list === "goals" ? t("Add a goal", "添加目标") : t("Add a funnel", "添加漏斗");
    return html`<${DialogButton} icon="plus" label=${label}>${editor}<//>`;
  }
  return html`<${DialogButton} look="icon" icon="edit" label=${t(`Edit “${item.name}”`, `编辑“${item.name}”`)}>${editor}<//>
    <${RemoveButton}
      name=${item.name}
      warning=${t("Only the definition is deleted. The hits stay.", "只删除这项设置，访问数据不受影响。")}
      action=${() =>
        store(
          props,
          site[list].filter((other) => other.name !== item.name),
        )}
    />`;
}
