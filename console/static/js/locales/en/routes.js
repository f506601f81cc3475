// The texts of the routes page, in English.

export const routes = {
  "routes.about": "Where the demand is. A route is a pair of cities on one date.",
  "routes.busiest": "Busiest routes",
  "routes.busiestAbout":
    "Up to 50, by the orders that wait on them. How often seats come back is a forecast: a route " +
    "that has shown few or none is judged by the others.",
  "routes.none": "No order is waiting.",
  "routes.route": "Route",
  "routes.waiting": "Waiting orders",
  "routes.seatsNow": "Seats now",
  "routes.notPolled": "Not polled",
  "routes.seatsSeen": "Seats seen",
  "routes.lastSeen": "Last seen",
  "routes.tickets": "Tickets won",
  "routes.period": "Period, and why",
  "routes.openings": "Coming openings",
  "routes.openingsAbout": "The next 20 sales that orders wait for. Times are Beijing time.",
  "routes.noOpenings": "No order waits for a sale to open.",
  "routes.opens": "Sale opens",
};
