// The buttons that pause and resume polling, booking and suppliers.

import { get } from "../api.js";
import { lossText } from "../concerns.js";
import { h, patch } from "../dom.js";
import { isFrozen, standingOf } from "../health.js";
import { t } from "../i18n.js";
import { may } from "../session.js";
import { setPaused, setSupplierPaused } from "../tuning.js";
import { directButton } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { badge, notice } from "../ui/panels.js";

/** @typedef {() => Promise<unknown>} Refresh */
/** @typedef {import("../pulse.js").Beat} Beat */

/** A page is read every second, and a node in trouble answers within 5 s. */
const STALE_MS = 10_000;

/** @param {Beat} beat @param {Refresh} refresh */
export function pauseList(beat, refresh) {
  const { paused, suppliers } = beat.overview;
  /** @type {(label: string, state: Node, toggle: Node | false) => Node} */
  const row = (label, state, toggle) => h("li", {}, h("strong", {}, label), state, toggle);
  /** @param {"polling" | "booking"} work */
  const workRow = (work) => {
    const resumesBooking = work === "booking" && paused.booking;
    const act = resumesBooking
      ? () => resumeBooking(beat.overview, refresh)
      : () => setPaused(work, !paused[work]).then(refresh);
    const toggle = pauseButton(work, paused[work], beat, act);
    return row(t(`frequency.${work}`), workBadge(work, beat), toggle);
  };
  /** @param {Api.Supplier} supplier */
  const supplierRow = (supplier) => {
    const { name } = supplier;
    const toggle = supplierPauseButton(name, beat, refresh);
    return row(t("frequency.supplier", { name }), supplierBadge(supplier, beat), toggle);
  };
  return h("ul", "switches", workRow("polling"), workRow("booking"), suppliers.map(supplierRow));
}

/** @param {"polling" | "booking"} work @param {Beat} beat */
function workBadge(work, beat) {
  const { paused, closed_until, grab_paused_until } = beat.overview;
  if (paused[work]) return badge("warn", t("app.paused"));
  if (isFrozen(beat)) return badge("plain", t("cluster.unknown"));
  const isResting = work === "polling" && (closed_until || grab_paused_until);
  return isResting ? badge("warn", t("frequency.resting")) : badge("good", t("app.running"));
}

/** Whether tickets can be bought through it. @param {Api.Supplier} supplier @param {Beat} beat */
export function supplierBadge(supplier, beat) {
  const standing = standingOf(supplier, beat.overview);
  const isOwnPause = beat.overview.paused.suppliers.includes(supplier.name);
  if (standing === "paused") return badge("warn", t(isOwnPause ? "app.paused" : "suppliers.idle"));
  if (standing !== "working") return badge("bad", t(`suppliers.${standing}`));
  return isFrozen(beat) ? badge("plain", t("cluster.unknown")) : badge("good", t("app.running"));
}

/** @param {string} name @param {Beat} beat @param {Refresh} refresh */
export function supplierPauseButton(name, beat, refresh) {
  const isPaused = beat.overview.paused.suppliers.includes(name);
  return pauseButton(name, isPaused, beat, () => setSupplierPaused(name, !isPaused).then(refresh));
}

/**
 * A stale page can pause but not resume: the pause that it shows may have been lifted since, and
 * another set for another reason. The API cannot tell the two apart.
 * @param {string} subject @param {boolean} isPaused @param {Beat} shown @param {() => unknown} act
 */
function pauseButton(subject, isPaused, shown, act) {
  if (!may("administer")) return false;
  if (!isPaused) return directButton(t("app.pause"), subject, act);
  return directButton(t("app.resume"), subject, () => {
    if (Date.now() - shown.at > STALE_MS) throw new Error(t("frequency.stalePage"));
    return act();
  });
}

/**
 * Resuming also clears the record of a loss, so it looks for one that this tab has not shown yet.
 * @param {Api.Overview} shown @param {Refresh} refresh
 */
async function resumeBooking(shown, refresh) {
  const warning = await currentWarning(lossWarning(shown));
  if (warning) confirmResume(warning, refresh);
  else await setPaused("booking", false).then(refresh);
}

/** @param {string} warning @param {Refresh} refresh */
export function confirmResume(warning, refresh) {
  const shown = h("div", {}, notice("bad", warning));
  const act = async () => {
    const latest = await currentWarning(warning);
    if (latest && latest !== warning) {
      warning = latest;
      patch(shown, notice("bad", warning));
      throw new Error(t("frequency.lostAgain"));
    }
    await setPaused("booking", false).then(refresh);
  };
  dialog({ title: t("frequency.resumeTitle"), verb: t("frequency.resumeVerb"), act, danger: true },
    shown,
    h("p", {}, t("frequency.resumeAbout")),
  );
}

/** @param {string | undefined} known Stands if a node of an older release answers. */
async function currentWarning(known) {
  /** @type {Api.Overview} */
  const overview = await get("admin/overview");
  return overview.lost === undefined ? (known ?? lossWarning(overview)) : lossWarning(overview);
}

/** Nothing unless the database has gone back. @param {Api.Overview} overview */
function lossWarning({ lost, incidents }) {
  if (lost) return lossText(lost);
  const isUntold = lost === undefined && "database_went_back" in incidents;
  return isUntold ? t("concern.wentBack") : undefined;
}
