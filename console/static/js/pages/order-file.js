// Has a node read the orders out of a spreadsheet, which places none of them.

import { Problem, faultIn, sendFile } from "../api.js";
import { t } from "../i18n.js";
import { capitalised, say } from "../messages.js";

const MAX_MIB = 4;

/** A node blames the file for these, but another field mends them. */
const MENDED_IN = new Map([
  ["not_utf8", "encoding"],
  ["no_such_sheet", "sheet"],
]);

/**
 * @param {File} file @param {string} encoding Empty for UTF-8.
 * @param {string} sheet Empty for the first.
 */
export async function readFile(file, encoding, sheet) {
  if (file.size > MAX_MIB * 2 ** 20) throw faultIn("file", t("import.tooLarge", { n: MAX_MIB }));
  // A browser will not read a file that was saved again after it was chosen.
  const bytes = await file.arrayBuffer().catch(() => {
    throw faultIn("file", t("import.chooseAgain"));
  });
  const query = new URLSearchParams({ encoding, sheet });
  /** @type {Api.FileContent} */
  const content = await sendFile(`orders/read-file?${query}`, new Blob([bytes])).catch(reassign);
  const notices = content.notices.map(({ message, text }) => say(message, text));
  return { rows: content.rows, notices };
}

/** @param {unknown} error @returns {never} */
function reassign(error) {
  if (!(error instanceof Problem)) throw error;
  const { code = "", args, detail } = error;
  const field = MENDED_IN.get(code);
  throw field ? faultIn(field, capitalised(say({ code, args }, detail))) : error;
}
