//! A plan as webhooks and `explain` show it.

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Pick, Plan, PlanKind, Section};
use crate::domain::{
    calendar::{Clock, Time},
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
    pub fn describe(&self, table: &Stations) -> String {
        let leg = |section| {
            let first = self.section(section).next()?;
            let OfferKey { date, train, from, to, .. } = first.offer.key;
            let seats = self.section(section).map(|pick| on_sale(&pick.offer)).join(" and ");
            let [from, to] = [from, to].map(|code| table.name(code));
            Some(match &first.longer {
                Some(longer) => {
                    let ticket = match (longer.stops_before, longer.stops_after) {
                        (0, _) => format!("to {to}"),
                        (_, 0) => format!("from {from}"),
                        _ => format!("from {from} to {to}"),
                    };
                    let extra = first.extra();
                    format!(
                        "a ticket {ticket} on {train} on {date} has {seats}, for {extra} more each"
                    )
                }
                None => {
                    let depart = first.offer.depart;
                    format!("{train} from {from} at {depart} on {date} to {to} has {seats}")
                }
            })
        };
        Section::ALL.into_iter().filter_map(leg).join("; then ")
    }
}

fn on_sale(offer: &Offer) -> String {
    let class = offer.key.class;
    match offer.count {
        1 => format!("1 seat ({class})"),
        Seats::PLENTY.. => format!("over 20 seats ({class})"),
        count => format!("{count} seats ({class})"),
    }
}
