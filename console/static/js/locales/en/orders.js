// The texts of the order pages and forms, in English.

export const orders = {
  "orders.about": "Every distributor's orders, newest first.",
  "orders.aboutOwn": "Your orders, newest first.",
  "orders.placedBefore":
    "Nothing was placed: this reference belongs to order {id}, whose state is “{state}”. For a " +
    "new order, use another reference.",
  "orders.reference": "Reference or id",
  "orders.none": "No order matches.",
  "orders.place": "New order",
  "orders.review": "Review order",
  "orders.reviewTitle": "Review {name}",
  "orders.buysAtOnce": "Once placed, it pays for the first seats that match, without asking again.",
  "orders.party": "Passengers: {n}",
  "orders.placeVerb": "Place order",
  "orders.maybePlaced":
    "Press Place order again to find out whether it was placed: that cannot place it twice. {why}",
  "orders.needDistributor": "An order belongs to a distributor. Create one first.",

  "order.id": "Order {id}",
  "order.damaged": "Damaged order",
  "order.damagedAbout":
    "This order exists, but its row in the database cannot be read, so it is not bought. " +
    "Mend the row in the orders table, from a backup if need be, and it comes back within " +
    "seconds. An open hold can still be resolved on the Suppliers page.",
  "order.reference": "Reference",
  "order.distributor": "Distributor",
  "order.mode": "Mode",
  "order.trip": "Trip",
  "order.sameCity": "Any station in these cities",
  "order.dates": "Dates",
  "order.laterDates": "Later dates",
  "order.needDate": "Choose at least one date.",
  "order.badDate": "“{typed}” is not a date such as {example}, year first.",
  "order.trains": "Trains",
  "order.example": "e.g. {example}",
  "order.trainsHint": "First choice first. Empty means any.",
  "order.trainTypes": "Train types",
  "order.excluded": "Excluded trains",
  "order.class": "Class",
  "order.classes": "Classes",
  "order.classesRanked": "Classes, best first",
  "order.needClass": "Choose at least one class.",
  "order.departWindow": "Departure window",
  "order.arriveBy": "Arrive by",
  "order.maxFare": "Fare cap",
  "order.maxFareYuan": "Fare cap in yuan",
  "order.maxFareHint": "For each passenger.",
  "order.noCap": "None",
  "order.each": "{fare} a passenger",
  "order.deadline": "Deadline",
  "order.priority": "Priority",
  "order.seatsWanted": "Seats wanted",
  "order.more": "More options",
  "order.passengers": "Passengers",
  "order.addPassenger": "Add passenger",
  "order.idType": "Document",
  "order.idNumber": "Document number",
  "order.ticketKind": "Ticket",
  "order.placed": "Placed",
  "order.request": "Request",
  "order.timeline": "Timeline",
  "order.amend": "Amend",
  "order.amendTitle": "Amend {name}",
  "order.amendAbout": "The order keeps its place in the queue.",
  "order.amendFixed":
    "A ticket is issued, so only the classes, the fare cap and the deadline can change.",
  "order.amendChanged":
    "The order changed after you opened this form, so nothing was saved. " +
    "What you typed is kept below. Compare the two, then save again.",
  "order.amendTooLate":
    "The order changed after you opened this form, so nothing was saved. " +
    "It can be amended only while it is watching.",
  "order.now": "The order now",
  "order.changedTitle": "{name} has changed",
  "order.cancel": "Cancel order",
  "order.cancelTitle": "Cancel {name}?",
  "order.cancelAbout": "It loses its place for good, and any held seats are released.",
  "order.cancelKeepsTickets":
    "Tickets that are already issued are kept, and are not refunded. The rest are not bought.",
  "order.confirm": "Confirm and pay",
  "order.confirmTitle": "Confirm {name}?",
  "order.confirmChanged":
    "The order changed after you opened the confirmation, so this press paid for nothing. " +
    "Check the order before you confirm again.",
  "order.confirmedAlready": "The order was confirmed already, as below. It is paid for only once.",
  "order.confirmNoTotal":
    "The supplier has named no total. It charges its own price, and this cannot be undone.",
  "order.confirmAbout":
    "The supplier charges {total} and issues the ticket. This cannot be undone.",
  "order.departs": "Departs",
  "order.seats": "Seats",
  "order.total": "Total",
  "order.ticketNumber": "Ticket number",
  "order.heldUntil": "Held until",
  "order.why": "Why no ticket",
  "order.whyMissing": "Why tickets are missing",
  "order.noDirectTrain":
    "No direct train runs between these stations on the dates that have been looked at. " +
    "Try any station in these cities, or a transfer with a station to change at.",
  "order.onlyByTransfer":
    "No direct train runs between these stations on the dates that have been looked at, " +
    "so only a transfer can match.",
  "order.refused": "Supplier {supplier} last refused it: {reason}.",
  "order.refusedPassenger": "Supplier {supplier} last refused it over {name}: {reason}.",
  "order.supplierSays": "It says: “{message}”",
  "order.until": "Until {time}",
  "order.every": "Polled every {period}",
  "order.noTrains": "No train in the last reply fits the order's stations and train types.",
  "order.left": "Left",
  "order.fare": "Fare",
  "order.ahead": "{n} ahead in the queue",
  "order.farAhead": "{date} is over a year ahead. Check the year.",
  "order.farBack": "{date} is over a year ago. Check the year.",
  "order.otherTrains": "Those with no letter",
  "order.reasonHint": "Goes in each order's timeline, and to its distributor.",
  "order.reasonOptional": "Optional. Goes in the timeline, and to the distributor.",
  "order.lastReason": "Latest reason",
  "order.correctHint":
    "A masked number stays as it is. To correct a name, type the whole number again too.",
  "order.amendNothing": "Nothing has been changed.",
  "order.missing": "No such order",
  "order.missingAbout": "Check the address, or search for it among the orders.",
  "order.damagedTold":
    "This order exists, but its record cannot be read, so it is not bought. An administrator has " +
    "been alerted.",
  "order.refundElsewhere":
    "This ticket's supplier makes no refunds through seatwatch, so nothing was refunded. Have it " +
    "refunded another way, then ask an operator to record that.",
  "order.suspended": "The railway has suspended {train} on {date}.",
  "order.reinstated": "{train} on {date} was suspended, and is back in the timetable.",
  "order.suspendedBadge": "Train suspended",
  "order.whyEnded": "Why it got no ticket",
  "order.matchesIdle": "Fits, but cannot be bought now",
  "order.refusedBy": "{name}: {why}",

  "seen.title": "Seats seen while it watched",
  "seen.at": "Last seen",
  "seen.missed": "Fitted, but was not won",
};
