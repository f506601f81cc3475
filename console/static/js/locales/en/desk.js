// The texts of the service desk: seats, searching, and acting on many orders, in English.

export const desk = {
  "seats.about": "A watched route is answered from its last poll, at no cost to the budget.",
  "seats.prompt": "Choose two stations and a date.",
  "seats.stationHint": "北京南, beijingnan or bjn",
  "seats.swap": "Swap the stations",
  "seats.found": "Trains on {date}: {n}",
  "seats.observed": "Seen at {time}",
  "seats.stale": "Stale: the railway cannot be asked now. This is what it showed at {time}.",
  "seats.none": "No train runs between these stations on that date.",
  "seats.train": "Train",
  "seats.duration": "Takes",
};
