// The server's English is kept stable for programs, and some of it names a field of the API, an
// index or a command's flag. These stand in for it, by code. Its Chinese needs none.

/** @type {Record<string, string>} */
export const rewordings = {
  places: "passenger {numbers}",
  same_city_has_more: "Trains between other stations of these cities: {count}.",
  via_needed: "No direct train stops on the way, so a station to change at must be named.",
  releases_used_up:
    "It has given back {plans} plans today over a missing part or a required place, which is the " +
    "limit. Until tomorrow it tries no plan of several parts, and no class in which it requires " +
    "a place.",

  priority_too_high: "{priority} is above this distributor's highest priority, which is {most}",
  id_length: "a resident id has 18 characters; for another document, choose its kind",
  waits_crossed: "{least} minutes is above the longest wait of {most}",
  one_by_one_with_transfer: "one by one cannot go with a transfer: it could buy half a journey",
  one_by_one_with_hold: "one by one pays as seats appear, so it cannot wait to be confirmed",
  one_by_one_with_waitlist: "one by one cannot go with the waitlist, which is for the whole party",
  train_ruled_out: "the excluded trains or the train types rule {train} out",
  fixed_by_tickets: "once one is issued, only the deadline, classes and fare cap may change",

  not_utf8: "row {row} is not UTF-8 text. If Excel saved it in Chinese, choose GBK.",
  no_such_sheet: "the workbook has only these sheets: {names}.",
  reading_one_sheet: "Of the sheets {names}, only {sheet} was read. Go back to name another.",
  no_header:
    "no header row was found. It needs the columns reference, from, to, dates and classes " +
    "(订单号, 出发站, 到达站, 日期, 席别).",
  unknown_limit: "the column {title} looks like a limit, but is not known; rename or remove it",
  character_lost: "a character is lost (\ufffd); check the encoding, or type the cell again",
  unmet_wish:
    "{cell} is a wish that an order cannot carry from this column; move it to its own, or empty " +
    "the cell to buy without it",
};
