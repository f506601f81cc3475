// The texts of reconciling, and of a loss in the database, in English.

export const reconciling = {
  "reconciling.about":
    "Compares each supplier's holds, waitlist entries and refunds with the database.",
  "reconciling.run": "Reconcile now",
  "reconciling.runAbout":
    "It adopts tickets and refunds that the database lacks, and closes open holds and entries " +
    "that it does not know. It can take minutes.",
  "reconciling.since": "Changes since, Beijing time",
  "reconciling.runVerb": "Reconcile",
  "reconciling.clean": "Reconciled. This run left nothing unexplained.",
  "reconciling.unclean": "This run left something unexplained, or failed for a supplier.",
  "reconciling.unexplained": "Unexplained",
  "reconciling.unexplainedNote": "From any run",
  "reconciling.last": "Last run",
  "reconciling.never": "Never",
  "reconciling.nightly": "Last nightly run",
  "reconciling.nightlyNote": "Due at 03:00, Beijing time",
  "reconciling.suppliers": "Suppliers covered",
  "reconciling.noListing": "No supplier has listing in its settings, so nothing can be reconciled.",
  "reconciling.withoutListing":
    "These have no listing in their settings, and must be checked by hand: {names}.",
  "reconciling.began": "Began",
  "reconciling.covers": "Changes since",
  "reconciling.everything": "The beginning",
  "reconciling.compared": "Compared",
  "reconciling.adopted": "Adopted",
  "reconciling.released": "Released",
  "reconciling.omitted": "Further findings, not listed",
  "reconciling.failed": "Failed",
  "reconciling.failedFor": "The last run failed for {name}: {cause}.",
  "reconciling.skipped": "Skipped",
  "reconciling.adoptedAbout": "Adopted by their orders",
  "reconciling.releasedAbout": "Released or withdrawn",

  "findings.about": "Each stays until a later run explains it, or it is dismissed.",
  "findings.none": "Nothing is unexplained.",
  "findings.record": "Supplier's record",
  "findings.detail": "Detail",
  "findings.dismiss": "Dismiss",
  "findings.dismissTitle": "Dismiss this finding?",
  "findings.dismissAbout":
    "This refunds and releases nothing: settle it with {name} first. Later runs pass over it, so " +
    "after a loss it may let booking resume.",

  "loss.title": "Lost data",
  "loss.pastTitle": "The last loss of data",
  "loss.past": "Noticed at {time}. It no longer pauses booking.",
  "loss.automatic":
    "Booking resumes by itself once every supplier is reconciled with nothing unexplained.",
  "loss.waitsForFindings":
    "Unexplained in the last run: {n}. Deal with each below, then dismiss it.",
  "loss.waitsForSuppliers": "Not reconciled yet, and being tried again: {names}.",
  "loss.manual": "Booking does not resume by itself. An operator must resume it.",
  "loss.turnedOff": "The setting booking.resume_after_loss is off.",
  "loss.withoutListing":
    "These suppliers have no listing, so check the span with them by hand: {names}.",
  "loss.alsoPaused": "Booking was also paused for another reason, such as by an operator.",
  "loss.keepPaused": "Keep paused",
  "loss.keepPausedTitle": "Keep booking paused?",
  "loss.keepPausedAbout":
    "Reconciling goes on, but nothing is bought until an operator resumes booking.",
  "loss.resumeNow": "Resume now",
  "loss.tell": "Words to pass on to distributors",
  "loss.words":
    "Our ticketing system lost what it recorded from {from} to {to}, Beijing time. Orders, " +
    "cancels and amendments that you sent in that span are gone. Please check your orders, and " +
    "send cancels and amendments again at once. Before you place a missing order again, ask us " +
    "whether it was already ticketed.",
  "loss.wordsUntil":
    "Our ticketing system lost what it recorded for an unknown time up to {to}, Beijing time. " +
    "Orders, cancels and amendments that you sent in that span are gone. Please check your " +
    "orders, and send cancels and amendments again at once. Before you place a missing order " +
    "again, ask us whether it was already ticketed.",
  "loss.webhook":
    "Distributors that opted into database.went_back are also sent the span as an event.",
};
