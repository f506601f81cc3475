// Has a node read the orders out of a spreadsheet, which places none of them.

import { Problem, faultIn, sendFile } from "../api.js";
import { t } from "../i18n.js";
import { say } from "../messages.js";

const MAX_MIB = 4;

/**
 * The field that can mend each of these faults. Their English names the command line's options,
 * so the console has its own text for each.
 * @type {Map<string | undefined, [field: string, text: import("../i18n.js").Key]>}
 */
const MENDABLE = new Map([
  ["not_utf8", ["encoding", "import.notUtf8"]],
  ["no_such_sheet", ["sheet", "import.noSuchSheet"]],
  ["no_header", ["file", "import.noHeader"]],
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
  const content = await sendFile(`orders/read-file?${query}`, new Blob([bytes])).catch(reword);
  const notices = content.notices.map(({ message, text }) =>
    message?.code === "reading_one_sheet"
      ? t("import.oneSheet", texts(message.args))
      : say(message, text),
  );
  return { rows: content.rows, notices };
}

/** @param {unknown} error @returns {never} */
function reword(error) {
  const mendable = error instanceof Problem && MENDABLE.get(error.code);
  if (!mendable) throw error;
  const [field, text] = mendable;
  throw faultIn(field, t(text, texts(error.args)));
}

/** A message's arguments, as they read in it. @param {Api.Message["args"]} args */
function texts(args = {}) {
  /** @param {Api.Argument} text */
  const shown = (text) => say({ code: "verbatim", args: { text } });
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, shown(value)]));
}
