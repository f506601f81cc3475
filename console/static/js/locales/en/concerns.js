// The texts of what needs an operator's attention, in English.

export const concerns = {
  "concern.account": "Supplier {name} refuses the account. Check its balance and credentials.",
  "concern.allDraining":
    "Every node is draining, so none is free to take shards. Undrain one, or start another.",
  "concern.booking": "Booking is paused. Open holds are still settled.",
  "concern.budget": "The periods need {needed} and the budget is {budget}, so polls are slowed.",
  "concern.busy":
    "Supplier {name} keeps answering busy, so orders go to the next supplier or try again. " +
    "Lower its max_in_flight, or ask it for more capacity.",
  "concern.circuit": "Supplier {name} does not answer. Its circuit is open.",
  "concern.closed":
    "The railway is closed for the night. Nothing is polled or bought until {time}.",
  "concern.database":
    "A node cannot reach the database, and buys nothing. Bring the database back. " +
    "Do not restart nodes: they would only wait for it.",
  "concern.degraded":
    "No leader, or etcd or the database is out of reach. Shards are not rebalanced.",
  "concern.draining": "Draining, and taking no shards: {names}.",
  "concern.etcdDown":
    "A node cannot reach etcd, which rebalancing shards needs. Check etcd and the network.",
  "concern.frozen": "What is shown is frozen: node {name} last read the database at {time}.",
  "concern.grab": "The railway refused requests. Polls resume at {time}.",
  "concern.idle":
    "Some shards have had no working owner for 20 seconds, so their orders find no seats. " +
    "Read the nodes' logs, and see that there is a leader.",
  "concern.lost":
    "The database went back and lost what was written from {from} to {to}, Beijing time. Booking " +
    "paused itself at {noticed}, until that span is reconciled with the suppliers.",
  "concern.lostUntil":
    "The database went back and lost what was written up to {to}, Beijing time, from an unknown " +
    "start. Booking paused itself at {noticed}, until that span is reconciled with the suppliers.",
  "concern.missingPart":
    "Order {name} lost a part after another was issued. " +
    "It keeps its tickets, and watches for the missing part.",
  "concern.more": "{n} more",
  "concern.natsDown":
    "A node cannot reach NATS, so standbys cannot cover a lost node, " +
    "and orders reach their shards later. Check NATS and the network.",
  "concern.noLeader":
    "The cluster has had no leader for 10 seconds. Check etcd, and read the nodes' logs.",
  "concern.noMark":
    "Node {name} reaches neither Redis nor etcd, or cannot write its data_dir. " +
    "It goes on buying, but could miss the database going back.",
  "concern.nodeLost": "Node {name} is lost.",
  "concern.outage":
    "The database is down, so nothing is bought, and orders can be neither read nor changed. " +
    "What is shown may be out of date.",
  "concern.outdated": "Nodes of an older release hold newer features back: {names}.",
  "concern.ownBuying": "Buying is paused for your account. Your orders keep their places.",
  "concern.notWatching": "Some routes are not being polled, so seats may be missed.",
  "concern.noSupplier": "No supplier can buy at present. Orders keep their places.",
  "concern.paused": "Supplier {name} is paused.",
  "concern.polling": "Polling is paused. No order sees new seats.",
  "concern.proxy":
    "Proxy {name} does not answer, so any others carry its share. " +
    "Check it and the network. It is used again once it answers.",
  "concern.query": "The railway refused look-ups. They resume at {time}.",
  "concern.quiet": "No fresh heartbeat from: {names}.",
  "concern.recovering":
    "Recovering: {names}. A node that lost shards by being slow gets them back once steady.",
  "concern.reconcileFailed":
    "Supplier {name} could not be reconciled. Check it, then reconcile again.",
  "concern.redisDown":
    "A node cannot reach Redis, so order books load from the database, which is slower. " +
    "Check Redis and the network.",
  "concern.shards": "Only {ready} of {all} shards are ready. Orders in the others wait.",
  "concern.silent":
    "What is shown is frozen: node {name} last answered at {time}. If this lasts, open the " +
    "console on another node.",
  "concern.stale": "Stale routes, with no good poll for three periods: {n}.",
  "concern.suspended": "{train} on {date} is suspended, and orders name it or have tickets for it.",
  "concern.unexplained":
    "Reconciling has left something unexplained, such as a ticket that no order has.",
  "concern.unreadable":
    "A stored row, a message or a reply cannot be read. Read the node's log, and mend its source.",
  "concern.unreadableOrder":
    "An order is damaged in the database, and is not bought. " +
    "Mend its row in the orders table, from a backup if need be.",
  "concern.unreadableRailway":
    "Part of a reply from the railway cannot be read, so seats may be missed. " +
    "If this goes on, its format has changed: look for a newer release.",
  "concern.unsettled": "A supplier has left holds unanswered for two minutes.",
  "concern.unwanted":
    "Hold {name} was ticketed when its order no longer wanted it. Have the supplier refund it.",
  "concern.unwritable":
    "The database takes no writes, so nothing is bought. " +
    "See whether it is read-only or full, and make it writable.",
  "concern.webhooks": "Webhooks are failing for: {names}.",
  "concern.wentBack":
    "The database went back and lost data. Booking is paused until that is reconciled with the " +
    "suppliers.",

  "suspension.orders": "Its orders",
  "suspension.dismiss": "Dismiss",
  "suspension.dismissTitle": "Dismiss the alert for {train} on {date}?",
  "suspension.dismissAbout":
    "This changes no order and refunds nothing. First deal with the orders and tell their " +
    "passengers.",
};
