// A text box that completes station names from a name, pinyin, initials or a telecode.

import { get } from "../api.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { input } from "./controls.js";

/** In a list of stations, only the one being typed is completed. */
const LAST_ITEM = /[^,，、;；\s]*$/;
const SHOWN = 8;

let boxes = 0;

/** @param {string} [value] @param {import("../dom.js").Attributes} [attributes] */
export function stationInput(value = "", attributes = { required: true }) {
  const id = `stations-${++boxes}`;
  const menu = h("ul", { id, role: "listbox", "aria-label": t("seats.matches"), hidden: true });
  const box = input({
    value,
    ...attributes,
    placeholder: t("seats.stationHint"),
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": "false",
  });
  /** @type {Api.Station[]} */
  let matches = [];
  let active = 0;

  /** @param {Api.Station[]} stations @param {number} [index] */
  function show(stations, index = 0) {
    [matches, active] = [stations, index];
    menu.replaceChildren(...matches.map(option));
    menu.hidden = !matches.length;
    box.ariaExpanded = String(!menu.hidden);
    if (menu.hidden) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", `${id}-${active}`);
  }

  /** @param {Api.Station} station @param {number} index */
  function option(station, index) {
    const state = { id: `${id}-${index}`, "aria-selected": String(index === active) };
    return h("li", { role: "option", onclick: () => choose(station), ...state },
      station.name,
      h("small", "muted", `${station.city} · ${station.code}`),
    );
  }

  /** @param {Api.Station} station */
  function choose(station) {
    box.value = box.value.replace(LAST_ITEM, () => station.name);
    show([]);
  }

  box.oninput = async () => {
    const typed = box.value;
    const q = typed.match(LAST_ITEM)?.[0];
    const answer = q ? await get("stations", { q }).catch(() => null) : null;
    const stillWanted = box.value === typed && document.activeElement === box;
    if (stillWanted) show(answer?.stations.slice(0, SHOWN) ?? []);
  };
  box.onkeydown = (event) => {
    // While an input method is composing, these keys belong to it.
    if (menu.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") show(matches, (active + 1) % matches.length);
    else if (event.key === "ArrowUp") show(matches, (active || matches.length) - 1);
    else if (event.key === "Enter") choose(matches[active]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  };
  box.onblur = () => show([]);
  // Keeps the focus in the box, so that the menu is still there when the click lands.
  menu.onmousedown = (event) => event.preventDefault();
  return { element: h("div", "combo", box, menu), box };
}
