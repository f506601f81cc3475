// A distributor's API key and webhook secret: showing new ones, rotating them, and their overlap.

import { get, path, send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { t } from "../i18n.js";
import { may } from "../session.js";
import { button, field, select } from "../ui/controls.js";
import { dialog } from "../ui/dialog.js";
import { notice } from "../ui/panels.js";
import { showSecrets } from "../ui/secrets.js";

/** @typedef {() => Promise<void>} Refresh */
/**
 * @typedef {object} Credential
 * @property {string} route Rotates it alone.
 * @property {"key" | "webhook_secret"} value The field that has the new one.
 * @property {keyof Api.Overlaps} until The field that says when the old one goes out of use.
 * @property {import("../i18n.js").Key} label
 * @property {import("../i18n.js").Key} about
 * @property {import("../i18n.js").Key} oldUntil
 */

/** @type {Credential[]} */
const CREDENTIALS = [
  {
    route: "rotate-key",
    value: "key",
    until: "previous_key_until",
    label: "distributors.key",
    about: "rotation.keyAbout",
    oldUntil: "rotation.oldKeyUntil",
  },
  {
    route: "rotate-webhook-secret",
    value: "webhook_secret",
    until: "previous_webhook_secret_until",
    label: "distributors.secret",
    about: "rotation.secretAbout",
    oldUntil: "rotation.oldSecretUntil",
  },
];

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** Up to the longest that a node allows. @type {[ms: number, label: import("../i18n.js").Key][]} */
const OVERLAPS = [
  [0, "rotation.noOverlap"],
  [HOUR_MS, "rotation.hour"],
  [DAY_MS, "rotation.day"],
  [7 * DAY_MS, "rotation.week"],
  [30 * DAY_MS, "rotation.month"],
];

/** @param {Api.Distributor} distributor @param {Refresh} refresh */
export function rotate(distributor, refresh) {
  const { name } = distributor;
  /** @type {[string, string][]} */
  const singly = CREDENTIALS.map(({ route, label }) => [route, t(label)]);
  const what = select([...singly, ["rotate", t("rotation.both")]]);
  const overlap = select(OVERLAPS.map(([ms, label]) => [String(ms), t(label)]), String(DAY_MS));
  const chosen = () => CREDENTIALS.find(({ route }) => route === what.value);

  const details = h("div", "stack");
  const showDetails = () => details.replaceChildren(...detailsOf(chosen(), distributor, overlap));
  what.onchange = showDetails;
  showDetails();

  const act = async () => {
    const [route, credential] = [path`admin/distributors/${name}/${what.value}`, chosen()];
    const rotation = credential && { overlap_ms: Number(overlap.value) };
    // Replacing both answers a leak, so nothing that others have done holds it up.
    if (credential) await refuseIfRotatedSince(distributor, [credential], refresh);
    showCredentials(await send("POST", route, rotation));
    await refresh();
  };
  const [title, verb] = [t("distributors.rotateTitle", { name }), t("distributors.rotate")];
  dialog({ title, verb, act, danger: true }, field(t("rotation.what"), what), details);
}

/**
 * @param {Credential | undefined} credential Nothing for both at once.
 * @param {Api.Distributor} distributor @param {HTMLSelectElement} overlap
 */
function detailsOf(credential, distributor, overlap) {
  if (!credential) return [notice("warn", t("rotation.bothAbout"))];
  const overlapField = field(t("rotation.overlap"), overlap, t(credential.about));
  const until = distributor[credential.until];
  if (!until) return [overlapField];
  return [overlapField, notice("info", t("rotation.earlier", { time: moment(until) }))];
}

/**
 * Until when old credentials are in use, and a button that ends this. Nothing if none is.
 * @param {Api.Distributor} distributor @param {Refresh} refresh
 */
export function overlapNotice(distributor, refresh) {
  const { name } = distributor;
  const sentences = overlapSentences(distributor);
  if (!sentences.length) return undefined;
  const act = async () => {
    await refuseIfRotatedSince(distributor, CREDENTIALS, refresh);
    await send("POST", path`admin/distributors/${name}/end-overlap`);
    await refresh();
  };
  const [title, verb] = [t("rotation.endTitle", { name }), t("rotation.end")];
  const ask = () =>
    dialog({ title, verb, act, danger: true },
      sentences.map((text) => h("p", {}, text)),
      notice("warn", t("rotation.endAbout")),
    );
  const lines = sentences.map((text) => h("span", "line", text));
  return notice("info", [h("strong", {}, name), lines], may("administer") && button(verb, ask));
}

/** @param {Api.Overlaps} overlaps */
function overlapSentences(overlaps) {
  return CREDENTIALS.flatMap(({ until, oldUntil }) => {
    const time = overlaps[until];
    return time ? [t(oldUntil, { time: moment(time) })] : [];
  });
}

/**
 * A rotation or an end of overlap can cut short an overlap that this tab has not shown.
 * @param {Api.Distributor} shown @param {Credential[]} affected @param {Refresh} refresh
 */
async function refuseIfRotatedSince(shown, affected, refresh) {
  /** @type {{ distributors: Api.Distributor[] }} */
  const { distributors } = await get("admin/distributors");
  const current = distributors.find(({ name }) => name === shown.name);
  if (affected.some(({ until }) => current?.[until] && current[until] !== shown[until])) {
    await refresh();
    throw new Error(t("rotation.rotatedMeanwhile"));
  }
}

/** @param {Api.Credentials} credentials */
export function showCredentials(credentials) {
  /** @type {[label: string, secret: string][]} */
  const all = CREDENTIALS.map(({ label, value }) => [t(label), credentials[value] ?? ""]);
  showSecrets(t("distributors.credentials", { name: credentials.name }),
    all.filter(([, secret]) => secret),
    overlapSentences(credentials).map((text) => h("p", {}, text)),
  );
}
