// Who is signed in, and what their role allows. The key lasts as long as the tab.

const KEY = "seatwatch.key";

/** The console offers only these. It is the node that refuses the rest. */
const ROLES_THAT_MAY = {
  edit_orders: ["admin", "agent", "distributor"],
  record_refunds: ["admin", "agent"],
  view_operations: ["admin", "viewer"],
  administer: ["admin"],
  statements: ["admin", "viewer", "distributor"],
};

/** Fires `change` on signing in and out and when the role changes, and `status` at each reading. */
export const session = new EventTarget();

/** @type {Api.Me | undefined} */
let identity;
let lastFarewell = "";
let isReplacingKey = false;

export const sessionKey = () => sessionStorage.getItem(KEY);

/** After a reload the key is there before the node has said whose it is. */
export const isIdentified = () => identity !== undefined;

/** The node's latest answer about the key, which is read every second. */
export function me() {
  if (!identity) throw new Error("nobody is signed in");
  return identity;
}

/** @param {keyof typeof ROLES_THAT_MAY} action */
export const may = (action) => ROLES_THAT_MAY[action].includes(identity?.role ?? "");

export const isDistributor = () => identity?.role === "distributor";

/** Why the node ended the last session, if it did. */
export const farewell = () => lastFarewell;

/** @param {string} key @param {Api.Me} who */
export function signIn(key, who) {
  sessionStorage.setItem(KEY, key);
  [identity, lastFarewell] = [who, ""];
  session.dispatchEvent(new Event("change"));
}

/** @param {Api.Me} who */
export function identify(who) {
  const isNewRole = who.role !== identity?.role;
  identity = who;
  session.dispatchEvent(new Event(isNewRole ? "change" : "status"));
}

/**
 * Keeps signed in someone who rotates their own key.
 * @template {{ key: string }} Rotated
 * @param {Promise<Rotated>} rotation
 */
export async function replaceKey(rotation) {
  isReplacingKey = true;
  const rotated = await rotation.finally(() => (isReplacingKey = false));
  if (identity) sessionStorage.setItem(KEY, rotated.key);
  return rotated;
}

/**
 * Ends the session, unless the key is an old one or its successor is on the way.
 * @param {string | null} key @param {string} why
 */
export function keyRefused(key, why) {
  if (key === sessionKey() && !isReplacingKey) signOut(why);
}

/** @param {string} [why] */
export function signOut(why = "") {
  sessionStorage.removeItem(KEY);
  [identity, lastFarewell] = [undefined, why];
  session.dispatchEvent(new Event("change"));
}
