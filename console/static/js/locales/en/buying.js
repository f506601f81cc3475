// The texts of the waitlist, an order's suppliers and metadata, and refunds, in English.

export const buying = {
  "buying.joinWaitlist": "Also join the railway's waitlist",
  "buying.waitlistHint":
    "It is prepaid, and issues the ticket by itself. Not with required berths or seats, or a " +
    "party split one by one.",
  "buying.joins": "Joins it while sold out",
  "buying.prepaid": "The waitlist is prepaid, and can issue a ticket at any moment.",
  "buying.suppliers": "Only these suppliers",
  "buying.suppliersHint": "With none chosen, any will do.",
  "buying.metadata": "Metadata",
  "buying.metadataHint":
    "The distributor's own texts, for webhooks and statements. They are not encrypted.",
  "buying.addMetadata": "Add metadata",
  "buying.key": "Key",
  "buying.value": "Value",
  "buying.keyTwice": "The metadata has the key “{key}” twice.",

  "waitlist.title": "Waitlist",
  "waitlist.entry": "Entry",
  "waitlist.until": "Queued until",
  "waitlist.choices": "Choices, best first",
  "waitlist.leaving":
    "Until {name} confirms the withdrawal, this entry can still become a ticket. If no answer " +
    "comes, it can be resolved on the Suppliers page.",
  "waitlist.held":
    "Nothing is paid for until the waitlist entry is proven closed without a ticket.",
  "waitlist.cancelling":
    "The order ends once its waitlist entry is proven closed without a ticket.",
  "waitlist.cancelAbout":
    "Its waitlist entry is withdrawn first. If that has just won a ticket, the order ends " +
    "ticketed instead.",
  "waitlist.amendAbout":
    "If a choice or a passenger no longer suits, its waitlist entry is withdrawn, and loses its " +
    "place in the railway's queue.",

  "refund.title": "Refunds",
  "refund.some": "Partly refunded",
  "refund.all": "Fully refunded",
  "refund.byHand": "Made outside",
  "refund.back": "Refunded",
  "refund.fee": "Fee",
  "refund.ask": "Refund",
  "refund.askTitle": "Refund tickets of {name}?",
  "refund.askVerb": "Refund tickets",
  "refund.askAbout": "The seats go back on sale. This cannot be undone.",
  "refund.choose": "Choose passengers to see an estimate.",
  "refund.expected": "Estimated refund",
  "refund.estimateAbout": "By the railway's table of fees. The supplier may charge more.",
  "refund.noEstimate": "The fare is not known, so there is no estimate.",
  "refund.notOffered":
    "This ticket's supplier makes no refunds through seatwatch, so nothing was refunded. Have it " +
    "refunded another way, then use Record outside refund.",
  "refund.needPassenger": "Choose at least one passenger.",
  "refund.nobodyLeft": "Every ticket is refunded, or is being refunded.",
  "refund.changed":
    "These passengers' tickets or refunds changed after you opened this, so this press refunded " +
    "nothing. Those who can still be refunded are listed above.",
  "refund.newEstimate":
    "The estimate above is new, so nothing was refunded. Check it, then press again.",
  "refund.record": "Record outside refund",
  "refund.recordTitle": "Record a refund of {name}",
  "refund.recordVerb": "Record refund",
  "refund.recordAbout":
    "Only for a refund that has already been made, such as at a station. No supplier is asked. " +
    "It goes on the statement, and cannot be undone.",
  "refund.ticket": "Ticket",
  "refund.backYuan": "Refunded in yuan",
  "refund.backHint": "For all the chosen passengers.",
  "refund.feeYuan": "Fee in yuan",
  "refund.feeHint": "Empty means the rest of the fare.",
  "refund.reasonHint": "Goes in the order's timeline. The distributor sees it.",
};
