/** Calls to the HTTP API, and the hook through which a panel loads its own data. */

import { useEffect, useState } from "../vendor/preact.js";
import { t } from "./preferences.js";
import { at, shareKey } from "./router.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 when the server was not reached
   * @param {{error?: string, earliest?: string}} body
   */
  constructor(status, { error, earliest }) {
    super(error ?? t(`The server answered ${status}.`, `服务器返回了 ${status}。`));
    this.status = status;
    this.earliest = earliest;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options = {}) {
  const response = await fetch(at(`api/v1/${path}`), {
    ...options,
    credentials: shareKey ? "omit" : "same-origin",
    headers: {
      ...options.headers,
      ...(shareKey ? { Authorization: `Share ${shareKey}` } : { "X-Footfall-CSRF": "1" }),
    },
  }).catch(() => {
    throw new ApiError(0, { error: t("The server could not be reached.", "无法连接到服务器。") });
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event("sessionchange"));
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

/**
 * @param {"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} [body] a file is sent as it is, anything else as JSON
 */
export async function send(method, path, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await request(path, { method, ...(body instanceof Blob ? { body } : json) });
  const text = await response.text();
  return text ? JSON.parse(text) : null;
}

/**
 * Saves an answer as a file. A plain link could not carry a share link's header.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @template T
 * @typedef {object} Answer
 * @property {T} [data] the latest answer, kept while the next one loads
 * @property {string} [path] the question that `data` answers
 * @property {ApiError} [error]
 * @property {boolean} loading
 * @property {boolean} [estimated] the exact answer is on its way, or has failed with `error`
 * @property {() => void} reload
 */

/**
 * Loads `path`, again whenever it changes, and `everySeconds` after each answer while the page is in view.
 * @param {string | null} path null asks nothing
 * @returns {Answer<any>}
 */
export function useAnswer(path, everySeconds = 0) {
  const [state, setState] = useState(/** @type {Partial<Answer<any>>} */ ({}));
  const [round, setRound] = useState(0);
  const reload = () => setRound((count) => count + 1);

  useEffect(() => {
    if (!path) return;
    const controller = new AbortController();
    const { signal } = controller;
    let timer = 0;
    /** @param {(last: Partial<Answer<any>>) => Partial<Answer<any>>} outcome */
    const settle = (outcome) => {
      if (signal.aborted) return;
      setState(outcome);
      // A hidden tab gets no animation frames, so it stops asking until it is shown again.
      if (everySeconds) timer = setTimeout(() => requestAnimationFrame(reload), everySeconds * 1000);
    };
    request(path, { signal })
      .then((response) => response.json())
      .then(
        (data) => settle(() => ({ path, data })),
        (error) => settle((last) => ({ path, error, data: last.path === path ? last.data : undefined })),
      );
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [path, round, everySeconds]);

  if (!path) return { loading: false, reload };
  const loading = state.path !== path;
  return { ...state, error: loading ? undefined : state.error, loading, reload };
}
