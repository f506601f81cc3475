// Keeps a page's search in its address, so that Back and a reload find it again.

export const addressQuery = () => new URLSearchParams(location.hash.split("?")[1]);

/** Leaves the rest as it is. @param {Record<string, string>} values An empty one goes. */
export function keepInAddress(values) {
  const query = addressQuery();
  for (const [name, value] of Object.entries(values)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const route = location.hash.split("?")[0] || "#/";
  history.replaceState(history.state, "", [route, String(query)].filter(Boolean).join("?"));
}
