/** What surrounds every page: the top bar and the footer. */

import { html, useEffect } from "../vendor/preact.js";
import { send } from "./api.js";
import { language, prefer, t, theme } from "./preferences.js";
import { at, shareKey } from "./router.js";
import { IconButton } from "./ui/forms.js";
import { Icon, Logo } from "./ui/icons.js";
import { Empty } from "./ui/states.js";

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Footfall`;
  }, [title]);
}

/** @param {{title: string, children?: unknown}} props */
export function Heading({ title, children }) {
  useTitle(title);
  return html`<div class="heading"><h1>${title}</h1>${children}</div>`;
}

export const NotFound = () =>
  html`<${Heading} title=${t("Not found", "页面不存在")} />
    <${Empty}>${t("There is no such page, or it is not open to you.", "页面不存在，或你没有访问权限。")}<//>`;

async function signOut() {
  await send("DELETE", "session");
  location.assign(at(""));
}

/** @param {Event} event */
function closeMenu(event) {
  const keepsOpen =
    event instanceof KeyboardEvent
      ? event.key !== "Escape"
      : /** @type {Element} */ (event.target).closest("summary");
  if (!keepsOpen) document.querySelector(".menu")?.removeAttribute("open");
}
addEventListener("click", closeMenu);
addEventListener("keydown", closeMenu);

/** @param {{user: import("./types.js").User}} props */
const UserMenu = ({ user }) =>
  html`<details class="menu">
    <summary class="button quiet square" aria-label=${t("Account menu", "账户菜单")}><${Icon} name="user" /></summary>
    <div>
      <strong>${user.name}</strong>
      <a href=${at("")}>${t("All sites", "全部网站")}</a>
      <a href=${at("account")}>${t("Account and API tokens", "账户与 API 令牌")}</a>
      ${user.admin && html`<a href=${at("users")}>${t("Users", "用户管理")}</a>`}
      <button onClick=${signOut}>${t("Sign out", "退出登录")}</button>
    </div>
  </details>`;

const Switches = () =>
  html`<button
    class="button quiet"
    lang=${t("zh-CN", "en")}
    onClick=${() => prefer("lang", language === "zh" ? "en" : "zh")}
  >
      ${t("中文", "English")}
    </button>
    <${IconButton}
      icon=${theme === "dark" ? "light" : "dark"}
      label=${theme === "dark" ? t("Light theme", "浅色模式") : t("Dark theme", "深色模式")}
      onClick=${() => prefer("theme", theme === "dark" ? "light" : "dark")}
    />`;

/** The location data's licences ask for this credit wherever the data is shown. */
export const Credits = () =>
  html`<footer>
    <span>Footfall</span>
    <a href="https://db-ip.com" target="_blank" rel="noreferrer" lang="en">IP Geolocation by DB-IP</a>
    <a href="https://github.com/lionsoul2014/ip2region" target="_blank" rel="noreferrer">ip2region</a>
  </footer>`;

/**
 * @param {object} props
 * @param {import("./types.js").User} [props.user]
 * @param {import("./types.js").Site} [props.site]
 * @param {unknown} [props.nav]
 * @param {unknown} props.children
 */
export function Frame({ user, site, nav, children }) {
  const brand = html`<${Logo} /><span>Footfall</span>`;
  return html`<header class="top">
      <div class="bar">
        ${
          shareKey
            ? html`<span class="brand">${brand}</span>`
            : html`<a class="brand" href=${at("")} aria-label="Footfall">${brand}</a>`
        }
        ${site && html`<h1 class="site-name">${site.name}</h1>`} ${site?.demo && html`<${DemoMark} />`}
        <div class="tools"><${Switches} />${user && html`<${UserMenu} user=${user} />`}</div>
      </div>
      ${nav}
    </header>
    <main>${children}</main>
    <${Credits} />`;
}

export const DemoMark = () =>
  html`<span class="badge warn">${t("Demo: made-up data", "演示：虚构数据")}</span>`;
