// The console's entry: signs in, then shows the page that the address names.

import { concerns, lossText } from "./concerns.js";
import { h, patch } from "./dom.js";
import { t, word } from "./i18n.js";
import { auditPage } from "./pages/audit.js";
import { clusterPage } from "./pages/cluster.js";
import { distributorsPage } from "./pages/distributors.js";
import { frequencyPage } from "./pages/frequency.js";
import { orderPage } from "./pages/order.js";
import { ordersPage } from "./pages/orders.js";
import { overviewPage } from "./pages/overview.js";
import { reconcilingPage } from "./pages/reconciling.js";
import { seatsPage } from "./pages/seats.js";
import { signInPage } from "./pages/sign-in.js";
import { statementsPage } from "./pages/statements.js";
import { suppliersPage } from "./pages/suppliers.js";
import { ignoreRepeats } from "./presses.js";
import { Pulse } from "./pulse.js";
import { Scope, trouble } from "./scope.js";
import { adminKey, session, signOut } from "./session.js";
import { loadStations } from "./stations.js";
import { frame, languageButton, navLink } from "./ui/frame.js";
import { icon } from "./ui/icons.js";
import { notice } from "./ui/panels.js";

/**
 * What a page is given. The address reads `#/page/id?query`.
 * @typedef {{ scope: Scope, pulse: Pulse, id: string, query: URLSearchParams }} Visit
 */

/** @type {Map<string, (visit: Visit) => import("./dom.js").Child>} */
const PAGES = new Map(Object.entries({
  overview: overviewPage,
  cluster: clusterPage,
  frequency: frequencyPage,
  orders: (/** @type {Visit} */ visit) => (visit.id ? orderPage(visit) : ordersPage(visit)),
  seats: seatsPage,
  suppliers: suppliersPage,
  distributors: distributorsPage,
  statements: statementsPage,
  reconciling: reconcilingPage,
  audit: auditPage,
}));

/** These pages open with a loss themselves, and need no banner. */
const TELL_OF_LOSS = ["overview", "reconciling"];

/** @type {{ scope: Scope, pulse: Pulse } | undefined} */
let signedIn;
let visiting = new Scope();

function begin() {
  signedIn?.scope.end();
  const scope = new Scope();
  signedIn = adminKey() ? { scope, pulse: new Pulse(scope) } : undefined;
  render();
}

async function render() {
  visiting.end();
  const scope = (visiting = new Scope());
  if (!signedIn) {
    document.title = "seatwatch";
    document.body.replaceChildren(signInPage(languageButton(render)));
    document.querySelector("input")?.focus();
    return;
  }
  await loadStations();
  if (scope.signal.aborted) return;

  const [route, search] = location.hash.split("?");
  const [, named, id = ""] = route.split("/");
  const name = PAGES.has(named) ? named : "overview";
  const { pulse } = signedIn;
  const page = PAGES.get(name)?.({ scope, pulse, id, query: new URLSearchParams(search) });
  const links = [...PAGES.keys()].map((one) => pageLink(one, one === name, scope, pulse));
  const tools = [
    navLink("docs", "docs", t("docs.title"), false),
    languageButton(render),
    h("button", { onclick: signOut }, icon("leave"), h("span", "label", t("app.signOut"))),
  ];
  document.title = `${word("page", name)} · seatwatch`;
  const banner = !TELL_OF_LOSS.includes(name) && lossBanner(scope, pulse);
  document.body.replaceChildren(frame(links, tools, trouble, banner, page));
  document.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, 0);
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

/**
 * Stands over a page for as long as a loss in the database keeps booking paused.
 * @param {Scope} scope @param {Pulse} pulse
 */
function lossBanner(scope, pulse) {
  const banner = h("div", { class: "stack", role: "alert" });
  const link = () => h("a", { href: "#/reconciling" }, word("page", "reconciling"));
  pulse.follow(scope, ({ overview: { lost } }) =>
    patch(banner, lost && notice("bad", lossText(lost), link())),
  );
  return banner;
}

ignoreRepeats();
session.addEventListener("change", begin);
addEventListener("hashchange", render);
begin();
