// Finds the sentences of an OpenAPI spec, so that they can be shown in Chinese.

const PROSE = ["summary", "description"];

/**
 * Reads a spec, and passes each sentence through `change` with its line breaks made spaces.
 * @param {string} json @param {(sentence: string) => string} change
 * @returns {OpenApi.Spec}
 */
export function parseSpec(json, change) {
  return JSON.parse(json, (key, value) => {
    const isProse = PROSE.includes(key) && typeof value === "string" && value !== "";
    return isProse ? change(value.replace(/\s+/g, " ")) : value;
  });
}
