/** Forms, their fields, and the dialogs that hold them. */

import { html, useId, useLayoutEffect, useRef, useState } from "../../vendor/preact.js";
import { t } from "../preferences.js";
import { Icon } from "./icons.js";

/**
 * Runs `action` with the form's fields. What the action throws, or returns as text, is shown by the button.
 * @param {object} props
 * @param {(fields: FormData, form: HTMLFormElement) => unknown} props.action
 * @param {string} props.submit the button's label
 * @param {string} [props.look] the button's classes
 * @param {string} [props.icon]
 * @param {unknown} props.children
 */
export function Form({ action, submit, look = "primary", icon, children }) {
  const [state, setState] = useState(/** @type {{busy?: boolean, error?: string, done?: string}} */ ({}));
  /** @param {SubmitEvent & {currentTarget: HTMLFormElement}} event */
  async function run(event) {
    event.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      const done = await action(new FormData(event.currentTarget), event.currentTarget);
      setState(typeof done === "string" ? { done } : {});
    } catch (error) {
      setState({ error: /** @type {Error} */ (error).message });
    }
  }
  return html`<form onSubmit=${run} onInput=${() => state.done && setState({})}>
    ${children} ${state.error && html`<p class="notice bad" role="alert">${state.error}</p>`}
    <div class="actions">
      <button class="button ${look}" aria-disabled=${!!state.busy}>
        ${icon && html`<${Icon} name=${icon} />`}${submit}
      </button>
      <span class="done" role="status">${state.done}</span>
    </div>
  </form>`;
}

/**
 * A labelled control: an `input`, unless `as` names another element. Other props go to the control.
 * @param {{label: string, hint?: unknown, as?: string, children?: unknown}} props
 */
export function Field({ label, hint, as = "input", children, ...control }) {
  const id = useId();
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${as} id=${id} aria-describedby=${hint && `${id}-hint`} ...${control}>${children}<//>
    ${hint && html`<p class="hint" id="${id}-hint">${hint}</p>`}
  </div>`;
}

/** @param {{label: string, hint?: string}} props */
export const Check = ({ label, hint, ...control }) =>
  html`<label class="check">
    <input type="checkbox" ...${control} />
    <span>${label}${hint && html`<span class="hint">${hint}</span>`}</span>
  </label>`;

/**
 * A `select`'s options, from pairs of value and label.
 * @param {string[][]} pairs
 * @param {string} [chosen] the one selected at first, where the form keeps its own state
 */
export const options = (pairs, chosen) =>
  pairs.map(
    ([value, label]) => html`<option value=${value} defaultSelected=${value === chosen}>${label}</option>`,
  );

/**
 * An event handler that passes on the control's value.
 * @param {(value: string) => unknown} use
 * @returns {(event: {currentTarget: HTMLInputElement}) => unknown}
 */
export const withValue = (use) => (event) => use(event.currentTarget.value);

/** @param {{icon: string, label: string}} props */
export const IconButton = ({ icon, label, ...button }) =>
  html`<button type="button" class="button quiet square" aria-label=${label} title=${label} ...${button}>
    <${Icon} name=${icon} />
  </button>`;

/**
 * A modal dialog, open for as long as it is drawn. Closing it hands the focus back to its opener.
 * @param {{title: string, close: () => void, children: unknown}} props
 */
export function Dialog({ title, close, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return html`<dialog ref=${dialog} aria-label=${title} onClose=${close}>
    <h2>${title}</h2>
    ${children}
    <${IconButton} icon="close" label=${t("Close", "关闭")} onClick=${close} />
  </dialog>`;
}

/**
 * A button that opens a dialog. `children` gets the function that closes it.
 * @param {object} props
 * @param {string} props.label
 * @param {string} [props.title] the dialog's, where it differs from the label
 * @param {string} [props.icon]
 * @param {string} [props.look] the button's classes; "icon" shows the icon alone
 * @param {(close: () => void) => unknown} props.children
 */
export function DialogButton({ label, title = label, icon, look = "", children }) {
  const [open, setOpen] = useState(false);
  const [show, close] = [() => setOpen(true), () => setOpen(false)];
  return html`${
    look === "icon"
      ? html`<${IconButton} icon=${icon} label=${label} onClick=${show} />`
      : html`<button type="button" class="button ${look}" onClick=${show}>
          ${icon && html`<${Icon} name=${icon} />`}${label}
        </button>`
  }
  ${open && html`<${Dialog} title=${title} close=${close}>${children(close)}<//>`}`;
}

/**
 * A button that asks before it removes something.
 * @param {{verb?: string, name: string, warning: string, action: () => Promise<unknown>}} props
 */
export const RemoveButton = ({ verb = t("Delete", "删除"), name, warning, action }) =>
  html`<${DialogButton} icon="remove" look="icon" label=${t(`${verb} “${name}”`, `${verb}“${name}”`)}>
    ${(/** @type {() => void} */ close) =>
      html`<${Form} look="danger" submit=${verb} action=${() => action().then(close)}><p>${warning}</p><//>`}
  <//>`;
