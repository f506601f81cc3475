// A loss in the database: how booking will resume, and what to tell distributors.

import { lossText } from "../concerns.js";
import { h } from "../dom.js";
import { list, moment } from "../format.js";
import { t } from "../i18n.js";
import { may } from "../session.js";
import { setPaused } from "../tuning.js";
import { button, copyButton } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { card, notice } from "../ui/panels.js";
import { confirmResume } from "./pauses.js";

/**
 * @param {Api.Loss} loss The one that pauses booking, or else the last.
 * @param {Api.Reconciliation} all @param {() => Promise<void>} refresh
 */
export function lossCard(loss, all, refresh) {
  const words = wordsForDistributors(loss);
  const head = all.lost
    ? { title: t("loss.title") }
    : { title: t("loss.pastTitle"), about: t("loss.past", { time: moment(loss.noticed_at) }) };
  return card(head,
    all.lost && outlook(loss, all, refresh),
    h("h3", {}, t("loss.tell")),
    h("div", "bar", h("blockquote", {}, words), copyButton(words)),
    h("small", "muted", t("loss.webhook")),
  );
}

/** @param {Api.Loss} loss */
function wordsForDistributors({ from, to }) {
  if (!from) return t("loss.wordsUntil", { to: moment(to) });
  return t("loss.words", { from: moment(from), to: moment(to) });
}

/** @param {Api.Loss} loss @param {Api.Reconciliation} all @param {() => Promise<void>} refresh */
function outlook(loss, all, refresh) {
  const needsOperator = reasonsToNeedOperator(loss, all);
  const isAutomatic = !needsOperator.length;
  const obstacles = isAutomatic ? obstaclesToResuming(all) : needsOperator;
  return [
    notice(obstacles.length ? "warn" : "info", [
      h("strong", {}, t(isAutomatic ? "loss.automatic" : "loss.manual")),
      obstacles.map((text) => h("span", "line", text)),
    ]),
    may("administer") && h("div", "actions",
      isAutomatic && button(t("loss.keepPaused"), () => keepPaused(refresh)),
      button(t("loss.resumeNow"), () => confirmResume(lossText(loss), refresh), "danger"),
    ),
  ];
}

/** @param {Api.Loss} loss @param {Api.Reconciliation} all */
function reasonsToNeedOperator(loss, { resume_after_loss, with_listing, without_listing }) {
  const hasNoSupplier = !with_listing.length && !without_listing.length;
  return [
    !resume_after_loss && t("loss.turnedOff"),
    without_listing.length > 0 && t("loss.withoutListing", { names: list(without_listing) }),
    hasNoSupplier && t("reconciling.noListing"),
    !loss.is_only_pause && t("loss.alsoPaused"),
  ].filter((text) => text !== false);
}

/** @param {Api.Reconciliation} all */
function obstaclesToResuming({ last, unexplained }) {
  const failed = last?.failed.map((one) => one.supplier) ?? [];
  const isStillOpen = (/** @type {Api.Finding} */ { hold_id }) =>
    unexplained.some((one) => one.hold_id === hold_id);
  // Something unexplained from before the lost span does not hold booking back.
  const n = last?.unexplained.filter(isStillOpen).length ?? 0;
  return [
    n > 0 && t("loss.waitsForFindings", { n }),
    failed.length > 0 && t("loss.waitsForSuppliers", { names: list(failed) }),
  ].filter((text) => text !== false);
}

/** A pause that an operator sets outlasts the loss. @param {() => Promise<void>} refresh */
function keepPaused(refresh) {
  const act = () => setPaused("booking", true).then(refresh);
  dialog({ title: t("loss.keepPausedTitle"), verb: t("loss.keepPaused"), act },
    h("p", {}, t("loss.keepPausedAbout")),
  );
}
