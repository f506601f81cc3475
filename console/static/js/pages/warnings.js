// The concerns that stand over a page, each with the way to deal with it.

import { send } from "../api.js";
import { concerns, statusConcerns } from "../concerns.js";
import { h, patch } from "../dom.js";
import { fullDay } from "../format.js";
import { isFrozen } from "../health.js";
import { t, word } from "../i18n.js";
import { rest } from "../presses.js";
import { may, me, session } from "../session.js";
import { button } from "../ui/controls.js";
import { askReason } from "../ui/dialog.js";
import { notice, orderLink } from "../ui/panels.js";
import { liftButton } from "./railway-pause.js";

/** @typedef {import("../concerns.js").Concern} Concern */
/** @typedef {import("../pulse.js").Pulse} Pulse */

/** A typhoon suspends dozens of trains, which would push the page out of sight. */
const UNFOLDED = 5;
const DIRECT_BUTTONS = "main .button[data-intent]";

/**
 * Pauses and outages, and whatever else has led to this page. The overview has them all.
 * @param {string} page @param {import("../main.js").Visit} visit
 */
export function warnings(page, { scope, pulse, id }) {
  const element = h("div", { class: "stack tight warnings", role: "alert" });
  /** @param {Concern[]} open @param {boolean} areFiguresFrozen */
  const show = (open, areFiguresFrozen) => {
    const height = element.offsetHeight;
    const notices = open.map((one) => concernNotice(one, page, pulse));
    const isWell = page === "overview" && may("view_operations") && !open.length;
    element.toggleAttribute("data-frozen", areFiguresFrozen);
    patch(element, isWell ? notice("good", t("overview.well")) : withRestFolded(notices));
    // What is below has moved, so a press may have been meant for another row.
    if (element.offsetHeight !== height) document.querySelectorAll(DIRECT_BUTTONS).forEach(rest);
  };

  if (may("view_operations")) {
    /** @param {Concern} one */
    const belongs = (one) =>
      page === "overview" || one.isGeneral || (id ? one.order === id : one.page === page);
    pulse.follow(scope, (beat) => show(concerns(beat).filter(belongs), isFrozen(beat)));
  } else {
    const showStatus = () => show(statusConcerns(me().status), me().status.database_down);
    session.addEventListener("status", showStatus, { signal: scope.signal });
    showStatus();
  }
  return element;
}

/** @param {HTMLElement[]} notices */
function withRestFolded(notices) {
  if (notices.length <= UNFOLDED + 1) return notices;
  const others = notices.slice(UNFOLDED);
  const summary = h("summary", {}, t("concern.more", { n: others.length }));
  const fold = h("details", {}, summary, h("div", "stack tight", others));
  return [...notices.slice(0, UNFOLDED), fold];
}

/** @param {Concern} concern @param {string} page @param {Pulse} pulse */
function concernNotice(concern, page, pulse) {
  const isInDetail = page === "overview" || page === concern.page;
  const cause = isInDetail && concern.cause && h("small", "line muted", concern.cause);
  const actions = h("div", "actions", ways(concern, page, pulse));
  return notice(concern.tone, [concern.text, cause], actions);
}

/** @param {Concern} concern @param {string} here @param {Pulse} pulse */
function ways({ page, order, suspended, liftable }, here, { latest, refresh }) {
  if (order) return orderLink(order, t("order.id", { id: order }));
  if (suspended) {
    const href = `#/orders?${new URLSearchParams({ ...suspended })}`;
    return [
      h("a", { href }, t("suspension.orders")),
      may("administer") && button(t("suspension.dismiss"), () => dismiss(suspended, refresh)),
    ];
  }
  const offersLift = liftable && may("administer") && ["overview", page].includes(here);
  if (offersLift && latest) return liftButton(latest.overview, refresh);
  return page && page !== here && h("a", { href: `#/${page}` }, word("page", page));
}

/** @param {Api.Departure} suspended @param {() => Promise<void>} refresh */
function dismiss({ train, date }, refresh) {
  const title = t("suspension.dismissTitle", { train, date: fullDay(date) });
  /** @param {string} reason */
  const act = (reason) =>
    send("POST", "admin/suspensions/dismiss", { train, date, reason }).then(refresh);
  askReason({ title, verb: t("suspension.dismiss"), act },
    notice("warn", t("suspension.dismissAbout")),
  );
}
