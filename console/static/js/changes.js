// What an operator changed in a form. Sending only that leaves another operator's changes alone.

/**
 * @template {object} Values
 * @param {Values} before @param {Values} after
 * @returns {Partial<Values>}
 */
export function changes(before, after) {
  const old = new Map(Object.entries(before));
  const changed = Object.entries(after).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(old.get(name)),
  );
  return /** @type {Partial<Values>} */ (Object.fromEntries(changed));
}

/**
 * For something new. A node of an older release refuses a field that it does not know, even a
 * null one.
 * @template {object} Values
 * @param {Values} values @returns {Partial<Values>}
 */
export function onlyGiven(values) {
  const given = Object.entries(values).filter(([, value]) => value !== null);
  return /** @type {Partial<Values>} */ (Object.fromEntries(given));
}

/**
 * Adds what each changed field was when it was read. The node refuses if one differs by now.
 * @param {object} changed @param {object} read
 */
export function expecting(changed, read) {
  const old = new Map(Object.entries(read));
  const expected = Object.keys(changed).map((name) => [name, old.get(name) ?? null]);
  return { ...changed, expected: Object.fromEntries(expected) };
}
