/** Starts the dashboard, and picks the page that the address names. */

import { html, render, useEffect } from "../vendor/preact.js";
import { useAnswer } from "./api.js";
import { Frame, NotFound } from "./frame.js";
import { applyPreferences } from "./preferences.js";
import { segments, shareKey } from "./router.js";
import { SharedSite, Site } from "./site.js";
import { Loaded, onDemand } from "./ui/states.js";

const SignIn = onDemand(() => import("./manage/sign-in.js"), "SignIn");
const SetUp = onDemand(() => import("./manage/sign-in.js"), "SetUp");
const Sites = onDemand(() => import("./manage/sites.js"), "Sites");

/** @type {Map<string, unknown>} */
const PAGES = new Map([
  ["", Sites],
  ["login", Sites],
  ["setup", Sites],
  ["sites/new", onDemand(() => import("./manage/new-site.js"), "NewSite")],
  ["account", onDemand(() => import("./manage/account.js"), "Account")],
  ["users", onDemand(() => import("./manage/users.js"), "Users")],
]);

/** @param {import("./types.js").Session} session */
function page({ user, setup_needed }) {
  // Signing in happens at the address that was asked for, so a bookmark opens right afterwards.
  if (!user) return html`<${Frame}><${setup_needed ? SetUp : SignIn} /><//>`;
  const [first, id, name = ""] = segments();
  const Page = PAGES.get(segments().join("/"));
  if (!Page && first === "sites" && id) return html`<${Site} key=${id} id=${id} page=${name} user=${user} />`;
  return html`<${Frame} user=${user}><${Page ?? NotFound} user=${user} /><//>`;
}

function Private() {
  const session = useAnswer("session");
  useEffect(() => addEventListener("sessionchange", session.reload), []);
  return html`<${Loaded} answer=${session}>${page}<//>`;
}

function draw() {
  applyPreferences();
  render(
    html`<${shareKey ? SharedSite : Private} />`,
    /** @type {Element} */ (document.querySelector("#app")),
  );
}

addEventListener("redraw", draw);
draw();
