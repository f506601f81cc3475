// Numbers, money and times as people read them. Every time is Beijing time, like the timetable.

import { languageTag, t } from "./i18n.js";

const BEIJING_MS = 8 * 3_600_000;
export const DAY_MS = 24 * 3_600_000;

/** `2027-02-01T06:30:00`. @param {string | number} time */
export function beijing(time) {
  return new Date(new Date(time).getTime() + BEIJING_MS).toISOString().slice(0, 19);
}

/** @param {string | number} time */
export const clock = (time) => beijing(time).slice(11);

/** @param {string} time */
export const moment = (time) => beijing(time).replace("T", " ");

/** @param {number} days */
export const dateIn = (days) => beijing(Date.now() + days * DAY_MS).slice(0, 10);

/** @param {string} date Such as `2027-02-01`. */
export function day(date) {
  return new Date(date).toLocaleDateString(languageTag(), {
    weekday: "short",
    month: "short",
    day: "numeric",
    timeZone: "UTC",
  });
}

/** To the minute, as a timetable gives it. @param {string | number} time */
export function dayAndTime(time) {
  const local = beijing(time);
  return `${day(local.slice(0, 10))} ${local.slice(11, 16)}`;
}

/** With its year, where a slip would cost money. @param {string} date */
export function fullDay(date) {
  const weekday = new Date(date).toLocaleDateString(languageTag(), {
    weekday: "short",
    timeZone: "UTC",
  });
  return `${date} ${weekday}`;
}

/** @param {number} value @param {number} [decimals] At most. */
export function number(value, decimals = 0) {
  return value.toLocaleString(languageTag(), { maximumFractionDigits: decimals });
}

/** @param {number | null | undefined} fen */
export function money(fen) {
  if (fen == null) return "–";
  return `¥${(fen / 100).toFixed(fen % 100 ? 2 : 0)}`;
}

/** To the fen and with its sign, as accounts are kept. @param {number} fen */
export function amount(fen) {
  const yuan = (Math.abs(fen) / 100).toLocaleString(languageTag(), { minimumFractionDigits: 2 });
  return `${fen < 0 ? "−" : ""}¥${yuan}`;
}

/** @param {number | null | undefined} share From 0 to 1. */
export const percent = (share) => (share == null ? "–" : `${number(share * 100, 1)}%`);

/** @param {{ from: string, to: string }} days */
export const dayRange = ({ from, to }) => (from === to ? from : t("days.range", { from, to }));

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return t("unit.ms", { n: number(ms, ms < 10 ? 1 : 0) });
  if (ms < 120_000) return t("unit.seconds", { n: number(ms / 1000, 2) });
  const minutes = Math.round(ms / 60_000);
  if (minutes < 60) return t("unit.minutes", { n: number(ms / 60_000, 1) });
  return t("unit.hours", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

/** @param {number} value */
export const rate = (value) => t("unit.rate", { n: number(value, 2) });

/** @param {string[]} items */
export const list = (items) => items.join(t("app.comma"));
