// The navigation around every page.

import { h } from "../dom.js";
import { switchLanguage, t } from "../i18n.js";
import { icon } from "./icons.js";

/** @typedef {import("../dom.js").Child} Child */

/** @param {Node[]} links @param {Node[]} tools @param {...Child} content */
export function frame(links, tools, ...content) {
  return h("div", "frame",
    h("header", "rail", brand(), h("nav", {}, links), h("div", "tools", tools)),
    h("main", {}, ...content),
  );
}

/** Made once, since a new one would ask the node for its picture, and the node may be down. */
const logo = h("img", { src: "icon.svg", alt: "" });

export const brand = () => h("div", "brand", logo, "seatwatch");

/** @param {string} href @param {string} picture @param {string} label @param {boolean} current */
export function navLink(href, picture, label, current) {
  const attributes = { href, "aria-current": current && "page" };
  return h("a", attributes, icon(picture), h("span", "label", label));
}

/** @param {() => void} render */
export function languageButton(render) {
  const onclick = () => {
    switchLanguage();
    render();
  };
  return h("button", { type: "button", onclick }, icon("language"), t("app.otherLanguage"));
}
