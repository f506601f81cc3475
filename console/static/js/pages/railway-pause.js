// Lifting the pause that a refusal by the railway has brought.

import { get, send } from "../api.js";
import { railwayPauses } from "../concerns.js";
import { h, patch } from "../dom.js";
import { beijing } from "../format.js";
import { t } from "../i18n.js";
import { button, toast } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";

/** @typedef {() => Promise<unknown>} Refresh */

/** @param {Api.Overview} shown @param {Refresh} refresh */
export function liftButton(shown, refresh) {
  return button(t("railway.lift"), () => confirmLift(shown, refresh));
}

/**
 * The API lifts whatever pause there is, so this first looks for one that has not been shown.
 * @param {Api.Overview} shown @param {Refresh} refresh
 */
function confirmLift(shown, refresh) {
  const pauses = h("div", "stack tight", notices(shown));
  const act = async () => {
    /** @type {Api.Overview} */
    const latest = await get("admin/overview");
    if (hasLongerPause(latest, shown)) {
      shown = latest;
      patch(pauses, notices(shown));
      throw new Error(t("railway.refusedAgain"));
    }
    const isPaused = railwayPauses(latest).length > 0;
    if (isPaused) await send("DELETE", "admin/railway/pause");
    // A toast that is raised over an open dialog would go with it.
    prompt.close();
    toast("good", t(isPaused ? "railway.lifted" : "railway.ended"));
    await refresh();
  };
  const [title, verb] = [t("railway.liftTitle"), t("railway.lift")];
  const prompt = dialog({ title, verb, act, danger: true, staysOpen: true },
    pauses,
    h("p", {}, t("railway.liftAbout")),
  );
}

/** @param {Api.Overview} overview */
const notices = (overview) => railwayPauses(overview).map(({ tone, text }) => notice(tone, text));

/** To the second, as pauses are shown. @param {Api.Overview} latest @param {Api.Overview} shown */
function hasLongerPause(latest, shown) {
  /** @type {(end: string | null, known: string | null) => boolean} */
  const isLater = (end, known) => beijing(end ?? 0) > beijing(known ?? 0);
  return (
    isLater(latest.grab_paused_until, shown.grab_paused_until) ||
    isLater(latest.query_paused_until, shown.query_paused_until)
  );
}
