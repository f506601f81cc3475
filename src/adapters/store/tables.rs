//! The tables, as sea-orm entities. Times are milliseconds since 1970.

macro_rules! table {
    ($(#[$doc:meta])* $module:ident $name:tt { $($fields:tt)* }) => {
        $(#[$doc])*
        pub mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
            #[sea_orm(table_name = $name)]
            pub struct Model { $($fields)* }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

table! {
    /// Counters, and documents that nodes read again when their version changes.
    meta "meta" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub name: String,
        pub version: i64,
        pub value: String,
    }
}

table! {
    /// Each shard's version and fence.
    shard "shards" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i32,
        pub version: i64,
        pub epoch: i64,
        pub owner: String,
    }
}

table! {
    /// What a shard's owner leaves for the next one.
    checkpoint "shard_notes" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i32,
        pub routes: Vec<u8>,
        pub copy: String,
    }
}

table! {
    distributor "distributors" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i32,
        /// Sealed JSON.
        pub profile: Vec<u8>,
        /// The last place used in its event feed. Locking it makes events commit in order.
        pub feed: i64,
        /// For its quota. Raised at intake, and lowered by the event that ends an order.
        pub live_orders: i64,
    }
}

table! {
    order "orders" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub distributor: i32,
        /// Bytes, because MySQL compares text without case.
        pub reference: Vec<u8>,
        /// Of the request as first accepted.
        pub fingerprint: Vec<u8>,
        pub spec: String,
        /// Sealed JSON.
        pub passengers: Vec<u8>,
        pub state: String,
        pub version: i32,
        pub progress: String,
        pub home: i32,
        /// When it runs out of time; once it has ended, when it did.
        pub due_at: i64,
        /// Lines of history written so far.
        #[sea_orm(column_name = "notes")]
        pub history_lines: i32,
        pub created_at: i64,
    }
}

table! {
    /// An order's latest standing in one shard, stamped with a version of its own.
    entry "book_entries" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub order_id: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub shard: i32,
        pub version: i64,
        pub standing: Vec<u8>,
    }
}

table! {
    /// One hold of each open plan. The primary key is what allows an order only one such plan.
    hold "open_holds" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub order_id: i64,
        pub id: String,
        pub home: i32,
        pub supplier: String,
        /// The order's version.
        pub version: i32,
        /// Since when the supplier owes an answer, if it does.
        pub waiting_since: Option<i64>,
    }
}

table! {
    /// The other open holds of the plans that have several.
    part "open_parts" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub order_id: i64,
        pub supplier: String,
        pub waiting_since: Option<i64>,
    }
}

table! {
    history "order_events" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub order_id: i64,
        /// `seq` modulo the number of lines kept.
        #[sea_orm(primary_key, auto_increment = false)]
        pub slot: i32,
        pub seq: i32,
        pub at: i64,
        pub kind: String,
        pub detail: String,
        /// JSON. Format 1 leaves it null, or as it was for the line that had the slot before.
        pub message: Option<String>,
    }
}

table! {
    /// Each distributor's event feed, which is also its queue of webhooks.
    event "outbox" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub distributor: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub seq: i64,
        pub order_id: i64,
        pub home: i32,
        /// Sealed JSON.
        pub body: Vec<u8>,
        pub queued_at: i64,
        pub attempts: i32,
        /// Null when no delivery is due.
        pub next_at: Option<i64>,
        /// Null unless the last attempt failed.
        pub failed_at: Option<i64>,
        pub last_error: String,
    }
}

table! {
    node "nodes" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Vec<u8>,
        pub at: i64,
        pub draining: bool,
        pub report: String,
    }
}

table! {
    audit "audit" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub at: i64,
        pub actor: String,
        pub action: String,
        pub detail: String,
        /// Format 1 leaves these null.
        pub operator: Option<String>,
        /// JSON.
        pub facts: Option<String>,
    }
}

table! {
    /// High-water marks: one for each recent transaction that an order's safety rests on.
    mark "marks" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
    }
}

table! {
    /// Holds that their orders have left, and that their suppliers have not yet called closed.
    abandoned "abandoned_holds" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub order_id: i64,
        pub home: i32,
        /// JSON. Its reply says if it has become a ticket that no order needs.
        pub hold: String,
        pub since: i64,
    }
}

table! {
    /// Holds of damaged orders that were settled by hand.
    settlement "settlements" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        /// JSON.
        pub settlement: String,
    }
}

table! {
    /// Each traveller's latest orders with one distributor.
    traveller "travellers" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub order_id: i64,
        /// A keyed hash of the distributor and the document.
        #[sea_orm(primary_key, auto_increment = false)]
        pub traveller: i64,
    }
}

table! {
    /// Only for a distributor that has had a rule on what is bought for it.
    account "accounts" {
        /// The distributor's.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i32,
        /// JSON.
        pub rules: String,
        pub reserved: i64,
        pub day: i32,
        pub spent: i64,
    }
}

table! {
    /// Open waitlist entries and pending refunds.
    follow_up "follow_ups" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub order_id: i64,
        pub home: i32,
        pub supplier: String,
        pub task: String,
        pub queue: i32,
        pub since: i64,
        pub due_at: i64,
    }
}

table! {
    /// The lines of statements. They are never purged.
    sale "sales" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub at: i64,
        pub distributor: i32,
        pub supplier: String,
        pub order_id: i64,
        /// What it takes of a spending limit.
        pub spent: i64,
        /// JSON.
        pub line: String,
        /// The order's, as JSON. It goes with the order, since it may name a traveller.
        pub metadata: String,
    }
}

table! {
    /// The orders that have been purged, by the day on which they were placed.
    purged "purged_orders" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub day: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub distributor: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub state: String,
        pub orders: i64,
        pub lived_ms: i64,
    }
}

table! {
    /// How each supplier has answered requests for holds.
    supplier_day "supplier_days" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub day: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub supplier: String,
        pub answers: i64,
        pub granted: i64,
        pub waited_ms: i64,
    }
}

table! {
    /// The search index: a row for each term of each order.
    search_term "search_terms" {
        /// A keyed hash.
        #[sea_orm(primary_key, auto_increment = false)]
        pub term: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub order_id: i64,
    }
}

table! {
    /// Each node's last reading of its totals in each minute.
    activity "activity" {
        #[sea_orm(primary_key, auto_increment = false)]
        pub minute: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub node: String,
        pub at: i64,
        /// JSON.
        pub totals: String,
    }
}
