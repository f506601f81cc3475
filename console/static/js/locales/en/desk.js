// The texts of the service desk: seats, searching, and acting on many orders, in English.

import { bulk } from "./bulk.js";

export const desk = {
  "seats.about": "A watched route is answered from its last poll, at no cost to the budget.",
  "seats.prompt": "Choose two stations and a date, then press Search.",
  "seats.stationHint": "北京南, beijingnan or bjn",
  "seats.swap": "Swap the stations",
  "seats.found": "Trains on {date}: {n}",
  "seats.observed": "Seen at {time}",
  "seats.stale": "Stale: the railway cannot be asked now. This is what it showed at {time}.",
  "seats.none": "No train runs between these stations on that date.",
  "seats.train": "Train",
  "seats.duration": "Takes",
  "seats.matches": "Matching stations",
  "seats.opensAt": "Opens at {time}",
  "seats.firstOpens": "The first of the sales still to open does so at {time}, Beijing time.",
  "seats.others": "Trains between other stations of these cities: {n}.",
  "seats.widen": "Include them",

  "search.name": "Passenger's full name",
  "search.document": "Passenger's document",
  "search.distributor": "Distributor",
  "search.more": "More filters",
  "search.train": "Train",
  "search.date": "Travel date",
  "search.from": "Leaves from",
  "search.to": "Goes to",
  "search.cityHint": "北京 stands for the whole city.",
  "search.since": "Placed from",
  "search.until": "Placed until",
  "search.clear": "Clear",
  "search.edited": "This is still the earlier search. Press Search.",
  "search.noneYet": "No match so far. Press Older to search further back.",
  "search.incomplete": "Stored orders are still being indexed, so some matches may be missing.",
  "search.forgotten":
    "A name, a document or a ticket number is not kept across a reload, so this search no longer " +
    "has it.",

  "ownWebhooks.about": "What seatwatch could not tell your system.",
  "ownWebhooks.url": "Your webhook URL",
  "ownWebhooks.urlAbout": "Only an administrator can change it.",
  "ownWebhooks.noUrl": "None is set, so no webhook is sent. Ask an administrator to set one.",
  "ownWebhooks.failedAbout": "The latest 100. Retries end after a day, or on a 410.",

  ...bulk,
};
