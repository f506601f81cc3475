// The texts of the suppliers page, in English.

export const suppliers = {
  "suppliers.about": "Tried in the order listed. One whose circuit is open is passed over.",
  "suppliers.none": "No supplier is set up, so only notify orders are accepted.",
  "suppliers.supplier": "Supplier",
  "suppliers.circuit": "Circuit",
  "suppliers.open": "Open: no answer",
  "suppliers.closed": "Closed",
  "suppliers.account": "Account",
  "suppliers.refused": "Refused",
  "suppliers.busy": "Keeps answering busy",
  "suppliers.failing": "Cannot buy",
  "suppliers.idle": "All booking is paused",
  "suppliers.stage": "Stage",
  "suppliers.holds": "Open holds",
  "suppliers.holdsAbout":
    "Each is asked about until it is settled. Resolve by hand as a last resort.",
  "suppliers.noHolds": "No hold is open.",
  "suppliers.hold": "Hold",
  "suppliers.awaitsDistributor": "Waiting for the distributor",
  "suppliers.awaitsSupplier": "Asked {time} ago",
  "suppliers.unsettled": "Unsettled for {time}",
  "suppliers.resolve": "Resolve",
  "suppliers.resolveTitle": "Resolve a hold by hand",
  "suppliers.resolveWarning":
    "Ask {name} first. A hold wrongly called closed can buy a second ticket.",
  "suppliers.outcome": "Outcome",
  "suppliers.totalYuan": "Total in yuan",
  "suppliers.reasonHint": "Goes in the order's timeline and the audit trail.",
  "suppliers.settled": "The hold is settled",
  "suppliers.settledDamaged":
    "Order {id} is damaged in the database, and cannot be shown until its row is mended. " +
    "The outcome, with any ticket number, is in the audit trail.",
  "suppliers.record": "Record outcome",
  "suppliers.figures": "Performance and spend",
  "suppliers.figuresAbout":
    "The win rate is the share of holds that it granted. Latency runs from seeing the seats to " +
    "its answer.",
  "suppliers.abilities": "Also offers",
  "suppliers.onlyHolds": "Holds only",
  "suppliers.winRate": "Win rate",
  "suppliers.latency": "Mean latency",

  "followUps.title": "Unanswered withdrawals and refunds",
  "followUps.about": "Each is sent again until its supplier answers.",
  "followUps.none": "No withdrawal or refund is unanswered.",
  "followUps.request": "Request",
  "followUps.since": "Since",
  "followUps.answered": "It has been settled meanwhile, so there is nothing to resolve.",
  "followUps.resolveTitle": "Resolve a waitlist entry by hand",
  "followUps.resolveWarning":
    "Ask {name} first. An entry that is called closed is no longer withdrawn, so if it is still " +
    "queued it can buy a second ticket.",
  "followUps.choice": "Choice that was ticketed",

  "abandoned.title": "Abandoned holds",
  "abandoned.about": "No order waits on these. Each is released again until its supplier answers.",
  "abandoned.since": "Given up at {time}",
  "abandoned.releasing": "Releasing",
  "abandoned.unwanted": "Unwanted ticket",
  "abandoned.dismiss": "Dismiss",
  "abandoned.dismissTitle": "Dismiss the alert for this ticket?",
  "abandoned.dismissAbout": "This refunds nothing. Have {name} refund the ticket first.",
};
