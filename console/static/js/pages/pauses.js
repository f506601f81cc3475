// The buttons that pause and resume polling, booking and suppliers.

import { get } from "../api.js";
import { lossText } from "../concerns.js";
import { h, patch } from "../dom.js";
import { t } from "../i18n.js";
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
  /** @type {(label: string, isPaused: boolean, toggle: Node) => Node} */
  const row = (label, isPaused, toggle) =>
    h("li", {},
      h("strong", {}, label),
      isPaused ? badge("warn", t("app.paused")) : badge("good", t("app.running")),
      toggle,
    );
  /** @param {"polling" | "booking"} work */
  const workRow = (work) => {
    const resumesBooking = work === "booking" && paused.booking;
    const act = resumesBooking
      ? () => resumeBooking(beat.overview, refresh)
      : () => setPaused(work, !paused[work]).then(refresh);
    return row(t(`frequency.${work}`), paused[work], pauseButton(work, paused[work], beat, act));
  };
  /** @param {Api.Supplier} supplier */
  const supplierRow = ({ name }) => {
    const toggle = supplierPauseButton(name, beat, refresh);
    return row(t("frequency.supplier", { name }), paused.suppliers.includes(name), toggle);
  };
  return h("ul", "switches", workRow("polling"), workRow("booking"), suppliers.map(supplierRow));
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
