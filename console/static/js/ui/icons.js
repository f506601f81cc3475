// Line icons on a 24-unit grid.

import { svg } from "../dom.js";

/** @type {Record<string, string>} */
const PATHS = {
  overview: "M3 12h4l3-8 4 16 3-8h4",
  cluster: "M4 4h16v6H4zM4 14h16v6H4zM8 7h.01M8 17h.01",
  frequency: "M4 13a8 8 0 1 0 16 0 8 8 0 0 0-16 0M12 9v4l2.5 2M10 2h4",
  orders: "M3 6h18v4a2 2 0 0 0 0 4v4H3v-4a2 2 0 0 0 0-4zM14 6v2M14 11v2M14 16v2",
  seats: "M4 11a7 7 0 1 0 14 0 7 7 0 0 0-14 0M16 16l5 5",
  suppliers: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  distributors: "M5 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M2 21a7 6 0 0 1 14 0M17 5a4 4 0 0 1 0 6M19 16l3 5",
  statements: "M5 3h14v18l-3.5-2-3.5 2-3.5-2L5 21zM9 8h6M9 12h6",
  reconciling: "M12 4v16M8 20h8M5 7h14M5 7l-3 7a3 2 0 0 0 6 0zM19 7l-3 7a3 2 0 0 0 6 0z",
  routes: "M4 18a2 2 0 1 0 4 0 2 2 0 0 0-4 0M8 18h7a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h11M17 3l3 3-3 3",
  webhooks: "M21 3L3 10l7 4 4 7zM10 14L21 3",
  operators: "M8 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M4 21a8 6 0 0 1 16 0",
  audit: "M6 3h9l4 4v14H6zM10 12h5M10 16h5",
  docs: "M8 7l-5 5 5 5M16 7l5 5-5 5M13 5l-2 14",
  language: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  swap: "M4 8h15l-4-4M20 16H5l4 4",
  good: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0M8 12l3 3 5-6",
  info: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0M12 11v5M12 8h.01",
  warn: "M12 4l9 16H3zM12 10v4M12 17h.01",
  bad: "M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0M12 8v5M12 16h.01",
};

/** @param {string} name */
export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
