//! Why an order matches no train of a reply.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::{
    calendar::{Day, Time},
    message::Message,
    order::{
        SupplierRefusal,
        want::{Mismatch, OrderId, Want},
    },
    plan::{Criteria, Section, Trip},
    railway::{
        route::{Route, Telecode},
        seats::{Class, Fen, Offer, OfferKey, Row, Snapshot, TrainNumber, TrainStatus},
        stations::Stations,
    },
};

/// An order's wanted trains are explained up to this many, best first.
const MAX_LINES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// Nothing stands in the way but orders ahead, or a pause in booking.
    Matches,
    SoldOut,
    TooFewSeats,
    Fare,
    Time,
    NotOnSale,
    NoSuchTrain,
    /// It runs between other stations of these cities, which `from` and `to` name.
    OtherStations,
    /// By `exclude_trains` or `train_types`.
    Excluded,
    ClassNotOffered,
    /// A supplier cannot sell this train to these passengers.
    Dropped,
    BackingOff,
    /// Some of the party have tickets for another train, or for one leg of a transfer.
    OtherTrainTicketed,
    /// The railway has withdrawn it for this date.
    Suspended,
    /// It has seats that fit, and a supplier refused them to this order: see `refusal`.
    Refused,
}

/// One wanted train, in one wanted class if it offers any.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub train: TrainNumber,
    pub reason: Why,
    pub from: Option<Telecode>,
    pub to: Option<Telecode>,
    pub class: Option<Class>,
    pub count: Option<u8>,
    pub fare_fen: Option<Fen>,
    /// Orders that would be served from these seats first.
    pub ahead: Option<usize>,
    /// When its sale opens, if that is still to come.
    pub sale_start: Option<Time>,
    /// A supplier's latest refusal of these seats to this order.
    pub refusal: Option<SupplierRefusal>,
    #[serde(skip)]
    pub offer: Option<Offer>,
}

impl Verdict {
    /// Seats that fit are no good news if a supplier has refused them.
    pub fn add_refusal(&mut self, date: Day, refused: &[(OfferKey, SupplierRefusal)]) {
        let is_its_own = |key: &OfferKey| {
            (key.date, key.train) == (date, self.train)
                && (Some(key.from), Some(key.to), Some(key.class))
                    == (self.from, self.to, self.class)
        };
        let Some((_, refusal)) = refused.iter().find(|(key, _)| is_its_own(key)) else { return };
        match self.reason {
            Why::Matches => self.reason = Why::Refused,
            Why::BackingOff | Why::Dropped => {}
            _ => return,
        }
        self.refusal = Some(refusal.clone());
    }
}

/// What is put to the shard that watches a route.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Question {
    pub order: OrderId,
    pub want: Want,
    pub route: Route,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Findings {
    /// The last good poll.
    pub observed_at: Option<Time>,
    /// The period that the budget allows this route.
    pub period_ms: Option<u64>,
    /// Why it has that period.
    pub period_reason: Option<String>,
    pub period_message: Option<Message>,
    /// Polls that have failed in a row.
    pub failed_polls: u32,
    pub last_error: Option<String>,
    pub last_error_message: Option<Message>,
    pub trains: Vec<Verdict>,
}

pub fn verdicts(
    want: &Want,
    route: Route,
    snapshot: &Snapshot,
    table: &Stations,
    stop_sale: Duration,
    now: Time,
) -> Vec<Verdict> {
    let Want { trains, terms, .. } = want;
    let bare = |train: TrainNumber, reason: Why| Verdict {
        train,
        reason,
        from: None,
        to: None,
        class: None,
        count: None,
        fare_fen: None,
        ahead: None,
        sale_start: None,
        refusal: None,
        offer: None,
    };
    let mut lines = Vec::new();
    for row in &snapshot.rows {
        let listed = (trains.is_empty() || trains.contains(&row.train)) && terms.allows(row.train);
        if !listed || !terms.serves(row.stations, row.sold_as, table) {
            continue;
        }
        if row.status == TrainStatus::Suspended {
            lines.push(bare(row.train, Why::Suspended));
            continue;
        }
        let sale_start = row.opens_after(now);
        let selling = matches!(row.status, TrainStatus::OnSale | TrainStatus::SoldOut)
            && now + stop_sale < row.departs(route.date);
        let goes_with_tickets = Criteria::of(want, table, now)
            .goes_with_tickets(&Trip::of_row(route.date, row), Section::Whole);
        let before = lines.len();
        for seats in terms.classes.iter().filter_map(|&class| row.seats_of(class)) {
            let offer = Offer::new(route.date, row, seats);
            let free = if row.status == TrainStatus::OnSale { seats.count } else { 0 };
            let reason = match terms.judge(&offer, free.into(), table, now) {
                _ if !selling => Why::NotOnSale,
                Ok(()) if !goes_with_tickets => Why::OtherTrainTicketed,
                Ok(()) => Why::Matches,
                Err(Mismatch::Time) => Why::Time,
                Err(Mismatch::Fare) => Why::Fare,
                Err(Mismatch::Dropped) => Why::Dropped,
                Err(Mismatch::BackingOff) => Why::BackingOff,
                Err(_) if free == 0 => Why::SoldOut,
                Err(_) => Why::TooFewSeats,
            };
            let OfferKey { from, to, class, .. } = offer.key;
            lines.push(Verdict {
                from: Some(from),
                to: Some(to),
                class: Some(class),
                count: Some(seats.count),
                fare_fen: seats.fare,
                offer: Some(offer),
                sale_start,
                ..bare(row.train, reason)
            });
        }
        if lines.len() == before {
            let reason = if selling { Why::ClassNotOffered } else { Why::NotOnSale };
            lines.push(Verdict { sale_start, ..bare(row.train, reason) });
        }
    }
    let elsewhere = |row: &Row| Verdict {
        from: Some(row.stations.from),
        to: Some(row.stations.to),
        ..bare(row.train, Why::OtherStations)
    };
    if trains.is_empty() && lines.is_empty() {
        let reason = |row: &Row| {
            if terms.allows(row.train) { elsewhere(row) } else { bare(row.train, Why::Excluded) }
        };
        lines.extend(snapshot.rows.iter().map(reason));
    }
    for &train in trains {
        if !lines.iter().any(|line| line.train == train) {
            lines.push(match snapshot.rows.iter().find(|row| row.train == train) {
                _ if !terms.allows(train) => bare(train, Why::Excluded),
                Some(row) => elsewhere(row),
                // It may be meant for one leg.
                None if terms.journey().transfer.is_some() => continue,
                None => bare(train, Why::NoSuchTrain),
            });
        }
    }
    lines.sort_by_key(|line| trains.iter().position(|&train| train == line.train));
    lines.truncate(MAX_LINES);
    lines
}
