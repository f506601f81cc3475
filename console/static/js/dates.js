// Reads a typed date in the forms that a node reads, so that it can be shown before it is sent.

const DAY_MS = 24 * 3_600_000;
const DAYS_AHEAD = new Map([["today", 0], ["今天", 0], ["tomorrow", 1], ["明天", 1], ["后天", 2]]);
/** The year comes first: `1/2/27` could be three different days. */
const WITH_YEAR = [/^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)[日号]?$/, /^(\d{4})(\d\d)(\d\d)$/];
const WITHOUT_YEAR = /^(\d\d?)月(\d\d?)[日号]$/;

/**
 * @param {string} typed @param {string} today Such as `2027-02-01`, like the result.
 * @returns {string | undefined} Nothing if it is no date.
 */
export function readDate(typed, today) {
  const text = typed.normalize("NFKC").trim().toLowerCase();
  const ahead = DAYS_AHEAD.get(text);
  if (ahead !== undefined) return iso(new Date(Date.parse(today) + ahead * DAY_MS));

  const yearless = text.match(WITHOUT_YEAR);
  if (yearless) {
    const [month, day] = yearless.slice(1).map(Number);
    const year = Number(today.slice(0, 4));
    const candidates = [year, year + 1].map((one) => calendarDate(one, month, day));
    return candidates.find((date) => date && date >= today);
  }
  const dated = WITH_YEAR.map((form) => text.match(form)).find(Boolean);
  if (!dated) return undefined;
  const [year, month, day] = dated.slice(1).map(Number);
  return calendarDate(year, month, day);
}

/** Nothing for a day such as 30 February. @type {(...parts: number[]) => string | undefined} */
function calendarDate(year, month, day) {
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1;
  return exists ? iso(date) : undefined;
}

/** @param {Date} date */
const iso = (date) => date.toISOString().slice(0, 10);
