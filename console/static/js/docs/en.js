// The API page in English. The reference's sentences come from the node's specs.

export const en = {
  guide: "Guide",
  about: "From a key to a ticket: place an order, follow it, and verify its webhooks.",
  contents: "Contents",
  valuesOf: "Values of `{field}`",
  noMatch: "No operation matches.",
  tags: {
    orders: "Orders",
    seats: "Seats and stations",
    suppliers: "Suppliers",
    admin: "Administration",
    status: "Status",
    holds: "Holds, the waitlist and refunds",
  },
  roles: {
    admin: "admin",
    agent: "agent",
    viewer: "viewer",
    distributor: "distributor",
    metrics: "metrics",
    supplier: "supplier",
    token: "the supplier's token",
  },
  examples: {
    me: "Check your key",
    place: "Place an order",
    read: "Read it, and ask why it waits",
    confirm: "Pay for it",
    feed: "Read the feed",
    problem: "An error",
    webhook: "A webhook, shortened",
    python: "receiver.py (Python 3.9 or later)",
    javascript: "receiver.mjs (Node.js 18 or later)",
  },
  keys: {
    title: "Keys and roles",
    about:
      "The admin creates your distributor, sets your webhook URL, and gives you a key (`swd_…`) " +
      "and a webhook secret (`whsec_…`). Send the key with every request. This guide is for a " +
      "distributor's key; the [reference](#api) names the roles that may use each route.",
    roles: {
      "`distributor`":
        "Places orders. Sees and changes only its own orders, refunds, statements and webhooks.",
      "`agent`":
        "Serves customers: every distributor's orders and refunds, and seats. Places orders for " +
        "a distributor.",
      "`viewer`": "Reads, searches and exports. Changes nothing.",
      "`admin`": "Everything, including operators, distributors and the cluster.",
    },
    units:
      "Bodies are JSON in UTF-8. Money is a whole number of fen (0.01 yuan), ids are strings, " +
      "and instants are RFC 3339. Dates and clock times are Beijing's.",
  },
  placing: {
    title: "Place an order",
    warning:
      "This order pays nothing until you confirm it, but it does ask a supplier for a seat. " +
      "To try it with no real supplier, run `seatwatch demo`.",
    answer:
      "The answer is 201 with the stored order. Keep its `id`, and read its `warnings`. " +
      "It is now `watching`: seatwatch buys when suitable seats appear.",
    fields: {
      "`reference`": "Required. Your own id for the order, which makes a repeat safe.",
      "`mode`":
        "`ticket`, the default, holds seats and pays at once. `hold` waits for you to confirm. " +
        "`notify` only reports seats.",
      "`from`, `to`":
        "Required. A station or a list, by name, pinyin or telecode. 北京 is that one station; " +
        "`\"same_city\": true` accepts all of a city's.",
      "`dates`": "Required. Days of boarding. One that is not on sale yet waits.",
      "`trains`": "Best first. Left out, any train will do.",
      "`classes`": "Required. Best first. Chinese names such as 二等座 are read too.",
      "`max_fare_fen`": "The most to pay for each passenger.",
      "`passengers`": "One to nine. Required unless the mode is `notify`.",
    },
    more:
      "The [reference](#api) has the other fields of `POST /v1/orders`, and " +
      "`POST /v1/orders/batch` for up to 1,000 orders at once.",
  },
  following: {
    title: "Follow it",
    about: "Set `ID` to the order's `id`. [Webhooks](#webhooks) save you from asking again.",
    confirm:
      "Once a `hold` order is `held`, confirm it before `ticket.expires_at`, or give it up with " +
      "`POST /v1/orders/{id}/cancel`. To pay only for the hold that you saw, send the order's " +
      "`version` as the body: `{\"version\": 3}`.",
    states: {
      "`watching`": "Waiting for seats. An order whose hold falls through comes back here.",
      "`holding`": "A supplier has been asked for seats.",
      "`held`": "The seats are reserved, and are in `tickets`.",
      "`confirming`": "Being paid for. It can no longer be cancelled.",
      "`cancelling`":
        "Giving its seats back. It can still end `ticketed`, so wait before you repay a customer.",
      "`ticketed`": "Final. Each of `tickets` has a `ticket_number`.",
      "`partial`": "Final, with only some of its tickets.",
      "`cancelled`, `expired`, `failed`":
        "Final, with no ticket: it was cancelled, time ran out, or a passenger was rejected.",
    },
  },
  errors: {
    title: "Repeats and errors",
    repeats:
      "After a time-out or a 503, send the same body again. A `reference` that you have used " +
      "places nothing: the answer is 200 with the first order as it is now, which may have " +
      "ended, or 409 if the content differs. Cancels, confirms and refunds are safe to repeat too.",
    about: "An error is `application/problem+json`.",
    codes:
      "Branch on `status` and `code`, which are stable, and never on the English `detail`. " +
      "`field` is the path at fault, such as `passengers[1].id_number`, counted from 0. " +
      "[/messages.json](messages.json) needs no key, and has each code's text in English and " +
      "Chinese, with a `{name}` for each of `args`. For a code that it lacks, show `detail`.",
    args:
      "An argument is a number, a string, a list, another `{code, args}`, or an object of one " +
      "key that says how to show its value: `typed` (quote it), `word` (translate it by that " +
      "file's `words`), `field`, `station` (a telecode), `time` or `fen`.",
    statuses: {
      400: "The body is not JSON.",
      401: "The key is missing, unknown, replaced or disabled.",
      403: "The key's role may not do this.",
      404: "No such order of yours.",
      409: "The reference is taken, or the order's state or `version` forbids this.",
      413: "The body is too large. Send it in smaller parts.",
      422: "A field is wrong, missing or unknown.",
      429: "Your quota of live orders is full. Send it again when some have ended.",
      500: "The stored order is damaged, and the operator has been alerted.",
      503: "The node is busy, or lacks a service. Send it again after `Retry-After` seconds.",
    },
  },
  webhooks: {
    title: "Webhooks",
    about:
      "seatwatch posts each event to your webhook URL. `data.order` is the order as it was " +
      "then. Ignore types and fields that you do not know.",
    types: {
      "`order.held`": "Seats are reserved.",
      "`order.hold_lost`": "Reserved seats were let go.",
      "`order.part_ticketed`": "Some tickets are issued, and the order watches for the rest.",
      "`order.ticketed`": "All tickets are issued.",
      "`order.partial`, `order.cancelled`, `order.expired`, `order.failed`":
        "The order has ended in that state. The `reason` given for a cancel is in the order.",
      "`order.refunded`, `order.refund_refused`": "One of the order's `refunds` is settled.",
      "`seats.found`": "Seats appeared for a `notify` order. `data.offers` lists them.",
      "`order.amended`": "Only if the admin has opted you in. The order was changed.",
      "`train.suspended`":
        "Only if opted in. The railway has withdrawn a train that the order names or has a " +
        "ticket for: see the order's `suspended_trains`.",
      "`database.went_back`":
        "Only if opted in, and with no order. Your changes between `data.from` and `data.to` " +
        "were lost. Repeat them, except for orders that were ticketed, which would be bought " +
        "twice.",
    },
  },
  verifying: {
    title: "Verify a webhook",
    headers: {
      "`webhook-id`": "The event's id, the same at each attempt.",
      "`webhook-timestamp`": "When this attempt was sent, in Unix seconds.",
      "`webhook-signature`":
        "`v1,` and a signature in base64. While your secret is being replaced there are " +
        "several, separated by spaces.",
    },
    steps: [
      "Take `whsec_` off your secret, and decode the rest from base64. That is the key.",
      "Join the id, the timestamp and the body with full stops. Use the body's bytes as they " +
        "came, before any parsing.",
      "Compute the HMAC-SHA256 of that, and encode it in base64.",
      "Accept the webhook if any one signature equals it, compared in constant time, and the " +
        "timestamp is within five minutes of your clock.",
    ],
    receivers:
      "This is the Standard Webhooks scheme, so its libraries work too. Each receiver below " +
      "needs no package, and prints the id and type of each genuine event. Run one with " +
      "`WEBHOOK_SECRET=whsec_… PORT=8000 python3 receiver.py`, or `node receiver.mjs` in the " +
      "same way. It listens on loopback, so put your proxy in front.",
  },
  retries: {
    title: "Retries",
    about:
      "Store the event, and answer 2xx within 10 seconds. An event can arrive twice, so skip a " +
      "`webhook-id` that you have seen. One order's events arrive in order.",
    otherwise:
      "After any other answer, or none, it is tried again for a day, at intervals that grow from " +
      "half a second to 10 minutes. That order's later events wait. A redirect is not followed.",
    answers: {
      "`Retry-After`": "The next try waits at least that long, up to an hour.",
      "410 Gone": "That event is not tried again.",
    },
    failed:
      "`GET /v1/webhooks/failed` lists your latest failures with their causes, and " +
      "`POST /v1/webhooks/redeliver` sends your failed webhooks again now.",
  },
  feed: {
    title: "The event feed",
    about:
      "The feed has the same events, oldest first and none skipped, each with its `webhook-id` " +
      "as `id`. Use it to catch up, or in place of webhooks: it needs no webhook URL.",
    cursor:
      "Leave `CURSOR` empty the first time. Then store the answer's `next_cursor`, even from an " +
      "empty page, and send that. Events are deleted with their order, by default 90 days after " +
      "it ends.",
  },
};
