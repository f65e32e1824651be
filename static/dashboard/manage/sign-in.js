/** Signing in, and creating the first account of a new install. */

import { html } from "../../vendor/preact.js";
import { send } from "../api.js";
import { Heading } from "../frame.js";
import { t } from "../preferences.js";
import { at, go } from "../router.js";
import { Field, Form } from "../ui/forms.js";
import { Snippet } from "../ui/snippet.js";

export const NameField = () =>
  html`<${Field}
    label=${t("User name", "用户名")}
    name="name"
    autocomplete="username"
    autocapitalize="none"
    required
    autofocus
  />`;

/** @param {{label?: string}} props */
export const NewPasswordField = ({ label = t("Password", "密码"), ...control }) =>
  html`<${Field}
    label=${label}
    hint=${t("At least 8 characters.", "至少 8 个字符。")}
    name="password"
    type="password"
    autocomplete="new-password"
    minlength="8"
    required
    ...${control}
  />`;

export function SignIn() {
  /** @param {FormData} fields */
  async function signIn(fields) {
    await send("POST", "session", Object.fromEntries(fields)).catch((error) => {
      if (error.status === 401) throw new Error(t("Wrong user name or password.", "用户名或密码不正确。"));
      throw error;
    });
    if (location.pathname === at("login")) go(at(""), { replace: true });
    dispatchEvent(new Event("sessionchange"));
  }
  return html`<section class="card narrow">
    <${Heading} title=${t("Sign in", "登录")} />
    <${Form} action=${signIn} submit=${t("Sign in", "登录")}>
      <${NameField} />
      <${Field}
        label=${t("Password", "密码")}
        name="password"
        type="password"
        autocomplete="current-password"
        required
      />
    <//>
  </section>`;
}

export function SetUp() {
  const code = location.hash.slice(1);
  /** @param {FormData} fields */
  async function setUp(fields) {
    await send("POST", "setup", { code, ...Object.fromEntries(fields) });
    go(at(""), { replace: true });
    dispatchEvent(new Event("sessionchange"));
  }
  return html`<section class="card narrow">
    <${Heading} title=${t("Welcome to Footfall", "欢迎使用 Footfall")} />
    ${
      code
        ? html`<p class="lead">${t("Create the administrator's account.", "请创建管理员账户。")}</p>
            <${Form} action=${setUp} submit=${t("Create account", "创建账户")}>
              <${NameField} />
              <${NewPasswordField} />
            <//>`
        : html`<p class="lead">
              ${t(
                "This install has no account yet. To create the first one, open the set-up link that this command printed:",
                "还没有任何账户。请打开下面这条命令启动时输出的初始化链接，创建第一个账户：",
              )}
            </p>
            <${Snippet} text="footfall serve" />`
    }
  </section>`;
}
