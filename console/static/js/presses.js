// Makes one gesture one press. By the second half of a double click, or the first repeat of a held
// key, another button or another meaning may be in the same place.

/** As long as systems allow, by default, between the halves of a double click. */
const REST_MS = 500;

/** For how many reasons each button is off. @type {WeakMap<Element, number>} */
const reasons = new WeakMap();

export function ignoreRepeats() {
  /** @param {Event} event */
  const ignore = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => {
    const isOff = event.target instanceof Element && event.target.closest("[aria-disabled]");
    if (event.detail > 1 || isOff) ignore(event);
  }, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.repeat && ["Enter", "Escape"].includes(event.key)) ignore(event);
  }, { capture: true });
}

/**
 * Unlike `disabled`, this leaves the button its focus.
 * @param {Element} button
 * @returns {() => void} Turns it on again.
 */
export function turnOff(button) {
  /** @param {number} change */
  const count = (change) => {
    const left = (reasons.get(button) ?? 0) + change;
    reasons.set(button, left);
    button.ariaDisabled = left > 0 ? "true" : null;
  };
  count(1);
  return () => count(-1);
}

/**
 * Turns off, for a moment, a button that has just appeared or changed its meaning. This catches
 * the repeats that a browser does not count: two taps, or two strokes of a key.
 * @param {Element} button
 */
export function rest(button) {
  setTimeout(turnOff(button), REST_MS);
}
