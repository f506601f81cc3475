// A form for one number of the frequency, which never replaces a value that it has not shown.

import { get, send } from "../api.js";
import { tellingRival } from "../problems.js";
import { FREQUENCY } from "../tuning.js";
import { field, form, submit, toast } from "../ui/controls.js";

/**
 * @typedef {object} Setting
 * @property {"period_ms" | "budget"} name
 * @property {HTMLInputElement} control
 * @property {number} scale Of the API's unit, in one of the control's.
 * @property {() => number | null} read
 * @property {(value: number | null) => string} describe
 * @property {Record<"label" | "verb" | "saved", string>} texts
 */

/** @param {Setting} setting @param {() => Promise<unknown>} refresh */
export function tuningForm({ name, control, scale, read, describe, texts }, refresh) {
  /** What was stored when the typing began. @type {number | null | undefined} */
  let seen;
  let isEdited = false;
  control.oninput = () => (isEdited = true);

  /** @param {Api.Frequency} now */
  const show = (now) => {
    // Typing can begin before the first reading has arrived.
    if (isEdited && seen !== undefined) return;
    seen = now[name] ?? null;
    const text = seen === null ? "" : String(seen / scale);
    if (!isEdited && control.value !== text) control.value = text;
  };

  const learn = async () => {
    seen = /** @type {Api.Frequency} */ (await get(FREQUENCY))[name] ?? null;
    return describe(seen);
  };

  const save = async () => {
    const typed = control.value;
    if (seen === undefined) await refresh();
    const change = { [name]: read(), expected: { [name]: seen } };
    const stored = await send("PUT", FREQUENCY, change).catch(tellingRival(learn));
    seen = stored[name] ?? null;
    isEdited = control.value !== typed;
    toast("good", texts.saved);
    await refresh();
  };
  return { element: form("bar", save, field(texts.label, control), submit(texts.verb)), show };
}
