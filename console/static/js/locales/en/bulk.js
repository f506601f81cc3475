// The texts of acting on many orders, and of importing them, in English.

export const bulk = {
  "bulk.select": "Select {name}",
  "bulk.selectPage": "Select this page",
  "bulk.selected": "Selected: {n}",
  "bulk.unselect": "Select none",
  "bulk.exportAll": "Export all matches",
  "bulk.amendAll": "Amend all matches",
  "bulk.cancelAll": "Cancel all matches",
  "bulk.exportSelected": "Export selected",
  "bulk.amendSelected": "Amend selected",
  "bulk.cancelSelected": "Cancel selected",
  "bulk.tooWide":
    "This search is too wide: at most {n} orders can be changed at once. Narrow it, such as by " +
    "state.",
  "bulk.cancelNone": "None of these orders can be cancelled.",
  "bulk.amendNone": "None of these orders can be amended: only a watching one can.",
  "bulk.cancelTitle": "Orders to cancel: {n}",
  "bulk.amendTitle": "Orders to amend: {n}",
  "bulk.exportTitle": "Orders to export: {n}",
  "bulk.exportAtLeast": "Orders to export: at least {n}",
  "bulk.cancelVerb": "Cancel {n}",
  "bulk.amendVerb": "Amend {n}",
  "bulk.andMore": "and {n} more",
  "bulk.leftAlone": "Left alone, because their state does not allow it: {n}.",
  "bulk.noSearch": "No filter is set, so this covers every order.",
  "bulk.cancelAbout": "Each loses its place for good, and any held seats are released.",
  "bulk.cancelWaitlisted":
    "Waitlist entries are withdrawn first. An order whose entry has just won ends ticketed " +
    "instead.",
  "bulk.amendAbout":
    "Each keeps its place in the queue. What you choose is replaced in all of them, and an empty " +
    "field lifts its limit.",
  "bulk.exportAbout": "The file names the passengers. Their document numbers are masked.",
  "bulk.which": "What to change",
  "bulk.sameCity": "Same-city stations",
  "bulk.needTerm": "Choose what to change.",
  "bulk.outcomes": "What became of each order",

  "batches.progress": "Done: {n} of {all}. ",
  "batches.resume": "Press again to go on from there, or go back to see what was done.",

  "outcome.title": "Outcome",
  "outcome.count": "{label}: {n}",
  "outcome.more": "Show more",
  "outcome.refused": "Refused",
  "outcome.unsent": "Not sent",
  "outcome.unknown": "Not known",
  "outcome.amended": "Amended",
  "outcome.amendedWarned": "Amended, with a warning",

  "import.title": "Import a file",
  "import.about": "The file is checked first. Nothing is placed until you have seen the result.",
  "import.file": "File",
  "import.fileHint":
    "CSV or xlsx, of up to 4 MiB and 10,000 orders. It needs the columns reference, from, to, " +
    "dates and classes, and name and id_number for passengers.",
  "import.encoding": "Encoding",
  "import.encodingHint": "Chinese Excel saves CSV as GBK.",
  "import.sheet": "Sheet",
  "import.sheetHint": "Empty means the first with orders.",
  "import.check": "Check file",
  "import.reading": "Reading the file…",
  "import.needFile": "Choose a file.",
  "import.chooseAgain": "The file has changed since it was chosen. Choose it again.",
  "import.tooLarge": "The file is over {n} MiB. Split it.",
  "import.reviewTitle": "The file is checked",
  "import.buys":
    "Nothing is placed yet. Once placed, an order to buy pays for the first seats that match.",
  "import.nothingNew": "The file has no new order that can be placed.",
  "import.skipsRefused":
    "Refused rows are left out. Mend them and import the whole file again: no order is placed " +
    "twice.",
  "import.noOrders": "The file has no orders.",
  "import.row": "Row",
  "import.ready": "Ready",
  "import.repeat": "There already",
  "import.repeatAbout": "It is left as it is, even if it was cancelled.",
  "import.repeatIn": "There already ({state})",
  "import.verb": "Place {n}",
  "import.placed": "Placed",
  "import.placedWarned": "Placed, with a warning",
  "import.outcomes": "What became of each row",
};
