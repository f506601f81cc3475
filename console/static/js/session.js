// Who is signed in. The key lasts as long as the tab; the operator's name is remembered.

const KEY = "seatwatch.key";
const OPERATOR = "seatwatch.operator";

/** Fires `change` on signing in and out. */
export const session = new EventTarget();

export const adminKey = () => sessionStorage.getItem(KEY);
export const operator = () => localStorage.getItem(OPERATOR) ?? "";

/** @param {string} key @param {string} name */
export function signIn(key, name) {
  sessionStorage.setItem(KEY, key);
  localStorage.setItem(OPERATOR, name);
  session.dispatchEvent(new Event("change"));
}

export function signOut() {
  sessionStorage.removeItem(KEY);
  session.dispatchEvent(new Event("change"));
}
