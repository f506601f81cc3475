//! A plan as webhooks and `explain` show it.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Pick, Plan, PlanKind, Section};
use crate::domain::{
    calendar::{Clock, Time},
    message::{Message, msg},
    railway::{
        route::Telecode,
        seats::{Fen, Offer, OfferKey, Seats},
        stations::Stations,
    },
};

/// Seats that are on sale.
#[derive(Serialize, ToSchema)]
pub struct OfferView {
    #[serde(flatten)]
    pub offer: OfferKey,
    pub depart: Clock,
    pub arrives_at: Time,
    /// 21 stands for 21 or more.
    pub count: u8,
    pub fare_fen: Option<Fen>,
}

impl From<&Offer> for OfferView {
    fn from(offer: &Offer) -> Self {
        let Offer { key, depart, arrives, count, fare, .. } = *offer;
        Self { offer: key, depart, arrives_at: arrives, count, fare_fen: fare }
    }
}

/// One way to get the party there.
#[derive(Serialize, ToSchema)]
#[schema(as = Plan)]
pub struct PlanView {
    kind: PlanKind,
    /// In travel order.
    parts: Vec<PartView>,
    /// For the whole party. Null if a fare is unknown.
    total_fen: Option<Fen>,
    /// Of that, what a longer ride adds.
    extra_fen: Fen,
}

#[derive(Serialize, ToSchema)]
#[schema(as = PlanPart)]
struct PartView {
    #[serde(flatten)]
    offer: OfferView,
    /// How many of the party are on it.
    seats: u8,
    /// Where and when they really get on and off.
    board: Telecode,
    alight: Telecode,
    board_at: Time,
    alight_at: Time,
    /// For the whole part.
    extra_fen: Fen,
}

impl Plan {
    pub fn view(&self, party: u8) -> PlanView {
        let part = |pick: &Pick| {
            let trip = pick.trip();
            PartView {
                offer: OfferView::from(&*pick.offer),
                seats: pick.seats,
                board: trip.stations.from,
                alight: trip.stations.to,
                board_at: trip.departs(),
                alight_at: trip.arrives,
                extra_fen: Fen(pick.extra().0 * u32::from(pick.seats)),
            }
        };
        PlanView {
            kind: self.kind(party),
            parts: self.0.iter().map(part).collect(),
            total_fen: self.total(),
            extra_fen: self.extra(),
        }
    }

    /// For a traveller, such as "a ticket to 上海虹桥 on G1 on 2027-02-01 has 9 seats (second),
    /// for ¥118.00 more each".
    pub fn describe(&self, table: &Stations) -> Message {
        let leg = |section| {
            let first = self.section(section).next()?;
            let OfferKey { date, train, from, to, .. } = first.offer.key;
            let classes = self.section(section).map(|pick| on_sale(&pick.offer));
            let seats = classes.reduce(msg::both_classes);
            let [from, to] = [from, to].map(|code| table.name(code));
            Some(match &first.longer {
                Some(longer) => {
                    let ticket = match (longer.stops_before, longer.stops_after) {
                        (0, _) => msg::ticket_to(to),
                        (_, 0) => msg::ticket_from(from),
                        _ => msg::ticket_from_to(from, to),
                    };
                    msg::longer_ride_has(ticket, train, date, seats, first.extra())
                }
                None => msg::train_has(train, from, first.offer.depart, date, to, seats),
            })
        };
        Section::ALL.into_iter().filter_map(leg).reduce(msg::then).expect("a plan has a part")
    }

    /// Its offers alone.
    pub fn offers(&self) -> Message {
        let offers = self.0.iter().map(|pick| pick.offer.key.message());
        offers.reduce(msg::plan_parts).expect("a plan has a part")
    }
}

fn on_sale(offer: &Offer) -> Message {
    let class = offer.key.class;
    match offer.count {
        1 => msg::one_seat(class),
        Seats::PLENTY.. => msg::plenty_of_seats(class),
        count => msg::some_seats(count, class),
    }
}
