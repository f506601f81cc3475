// The texts of the distributors page, in English.

export const distributors = {
  "distributors.about": "Each has its own key, and sees only its own orders.",
  "distributors.none": "There is no distributor yet.",
  "distributors.create": "New distributor",
  "distributors.edit": "Edit {name}",
  "distributors.name": "Name",
  "distributors.quota": "Live order quota",
  "distributors.quotaHint": "Leave empty for no limit.",
  "distributors.unlimited": "No limit",
  "distributors.priority": "Highest priority",
  "distributors.limit": "Daily limit",
  "distributors.limitYuan": "Daily spending limit in yuan",
  "distributors.limitHint":
    "For each Beijing day. Open holds and waitlist entries count against it. Leave empty for no " +
    "limit.",
  "distributors.spent": "Spent today {sum}",
  "distributors.reserved": "Reserved {sum}",
  "distributors.limitReached": "Limit reached",
  "distributors.buyingPaused": "Buying paused",
  "distributors.pauseBuying": "Pause buying",
  "distributors.resumeBuying": "Resume buying",
  "distributors.resumeTitle": "Resume buying for {name}?",
  "distributors.resumeAbout":
    "Its orders have kept their places, and are bought as soon as seats match.",
  "distributors.extraEvents": "Also tell it when",
  "distributors.extraEventsHint":
    "Its code must be ready for each. The event for lost data has no order.",
  "distributors.webhook": "Webhook URL",
  "distributors.webhookHint": "Optional. Without it, events are read from /v1/events.",
  "distributors.rotate": "Rotate keys",
  "distributors.rotateTitle": "Rotate the keys of {name}?",
  "distributors.disableAbout":
    "Its key is refused. Its webhooks go on, and its orders are still bought unless buying is " +
    "paused too.",
  "distributors.disablePaused": "Its key is refused. Its webhooks go on, and buying stays paused.",
  "distributors.pauseToo": "Pause buying too",
  "distributors.credentials": "Keys for {name}",
  "distributors.key": "API key",
  "distributors.secret": "Webhook secret",

  "rotation.what": "Replace",
  "rotation.both": "Both at once, after a leak",
  "rotation.bothAbout":
    "Its API key and webhook secret stop working within a second, as do any older ones.",
  "rotation.overlap": "Overlap",
  "rotation.keyAbout": "How long the old key works beside the new one.",
  "rotation.secretAbout": "How long webhooks are signed with the old secret as well as the new.",
  "rotation.noOverlap": "None: the old one stops at once",
  "rotation.hour": "1 hour",
  "rotation.day": "1 day",
  "rotation.week": "7 days",
  "rotation.month": "30 days",
  "rotation.earlier":
    "An earlier one is in use until {time}, Beijing time. A shorter overlap ends it sooner.",
  "rotation.oldKeyUntil": "The old API key works until {time}, Beijing time.",
  "rotation.oldSecretUntil": "The old secret also signs webhooks until {time}, Beijing time.",
  "rotation.end": "End overlap",
  "rotation.endTitle": "End the overlap for {name}?",
  "rotation.endAbout":
    "All its old keys and secrets stop working within a second. " +
    "First make sure that it has changed to the new ones.",
  "rotation.rotatedMeanwhile":
    "There has been another rotation meanwhile, so nothing was changed. Go back and look at it.",

  "webhooks.title": "Failed webhooks",
  "webhooks.about":
    "The latest 100 for each distributor. " +
    "Retries end after a day, at a 410, or when the URL is cleared.",
  "webhooks.none": "No webhook is failing.",
  "webhooks.event": "Event",
  "webhooks.attempts": "Attempts",
  "webhooks.error": "Last error",
  "webhooks.next": "Next attempt",
  "webhooks.givenUp": "Given up",
  "webhooks.noUrl": "It has no webhook URL. Set one to redeliver these.",
  "webhooks.redeliver": "Redeliver",
  "webhooks.queued": "Queued for delivery: {n}.",
};
