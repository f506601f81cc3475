// The console's entry: signs in, then shows the page that the address names.

import { get } from "./api.js";
import { concerns } from "./concerns.js";
import { h, patch } from "./dom.js";
import { t, word } from "./i18n.js";
import { keepPlace } from "./memory.js";
import { PAGES } from "./menu.js";
import { loadMessages } from "./messages.js";
import { signInPage } from "./pages/sign-in.js";
import { warnings } from "./pages/warnings.js";
import { ignoreRepeats } from "./presses.js";
import { Pulse } from "./pulse.js";
import { Scope, trouble } from "./scope.js";
import { identify, isIdentified, me, session, sessionKey, signOut } from "./session.js";
import { loadStations } from "./stations.js";
import { frame, languageButton, navLink } from "./ui/frame.js";
import { icon } from "./ui/icons.js";
import { heading } from "./ui/panels.js";

/**
 * What a page is given. The address reads `#/page/id?query`.
 * @typedef {{ scope: Scope, pulse: Pulse, id: string, query: URLSearchParams }} Visit
 */

const IDENTITY_MS = 1000;

/** @type {{ scope: Scope, pulse: Pulse } | undefined} */
let signedIn;
let visiting = new Scope();

function begin() {
  signedIn?.scope.end();
  const scope = new Scope();
  signedIn = sessionKey() ? { scope, pulse: new Pulse(scope) } : undefined;
  if (signedIn) scope.every(IDENTITY_MS, () => get("me"), identify);
  render();
}

/** A key that is shown only once outlasts even Back. @param {Element} screen */
function display(screen) {
  const replaced = document.querySelectorAll("body > :not([data-irreplaceable])");
  replaced.forEach((element) => element.remove());
  document.body.prepend(screen);
}

async function render() {
  visiting.end();
  const scope = (visiting = new Scope());
  if (!signedIn) {
    document.title = "seatwatch";
    display(signInPage(languageButton(render)));
    document.querySelector("input")?.focus();
    return;
  }
  if (!isIdentified()) {
    display(h("main", "door", trouble));
    return;
  }
  await Promise.all([loadMessages(), loadStations()]);
  if (scope.signal.aborted) return;

  const [route, search] = location.hash.split("?");
  const [, named, id = ""] = route.split("/");
  const allowed = PAGES.filter((one) => one.isAllowed());
  const { name, show, isAllowed } = PAGES.find((one) => one.name === named) ?? allowed[0];
  const { pulse } = signedIn;
  const visit = { scope, pulse, id, query: new URLSearchParams(search) };
  const role = word("role", me().role);
  const refusal = () => heading(word("page", name), t("app.forbidden", { role }));
  const page = isAllowed() ? show(visit) : refusal();
  // The overview has them below its heading, as its main content.
  const banner = !(name === "overview" && isAllowed()) && warnings(name, visit);
  const links = allowed.map((one) => pageLink(one.name, one.name === name, scope, pulse));
  const tools = [
    h("p", "who", h("strong", {}, me().name), h("small", {}, role)),
    navLink("docs", "docs", t("docs.title"), false),
    languageButton(render),
    h("button", { onclick: () => signOut() }, icon("leave"), h("span", "label", t("app.signOut"))),
  ];
  document.title = `${word("page", name)} · seatwatch`;
  const shown = frame(links, tools, trouble, banner, page);
  display(shown);
  document.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, 0);
  keepPlace(`${name}/${id}`, shown, scope);
}

/**
 * A link that counts its page's concerns.
 * @param {string} name @param {boolean} current @param {Scope} scope @param {Pulse} pulse
 */
function pageLink(name, current, scope, pulse) {
  const link = navLink(`#/${name}`, name, word("page", name), current);
  const slot = link.appendChild(h("span", "slot"));
  pulse.follow(scope, (beat) => {
    const own = concerns(beat).filter((concern) => concern.page === name);
    patch(slot, own.length > 0 && h("span", `count ${own[0].tone}`, own.length));
  });
  return link;
}

ignoreRepeats();
session.addEventListener("change", begin);
addEventListener("hashchange", render);
begin();
