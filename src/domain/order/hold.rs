//! A hold: one attempt to get some of a party onto an offer, from one supplier.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_with::{DefaultOnError, serde_as};
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Passenger, Spec, want::OrderId};
use crate::domain::{
    calendar::Time,
    message::{Arg, Message, as_arg, msg},
    plan::{HoldLimit, Longer, Section, Trip},
    railway::{
        places::{Berth, SeatSide},
        seats::{Class, Fen, Offer},
    },
};

/// Made up by seatwatch, once for each attempt.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct HoldId(pub String);

impl HoldId {
    /// Of several things that are made at once, the first has this id and the others' follow from it.
    pub(super) fn numbered(&self, number: u8) -> Self {
        match number {
            0 => self.clone(),
            _ => Self(format!("{:032x}", xxh3_128_with_seed(self.0.as_bytes(), number.into()))),
        }
    }
}

impl std::fmt::Display for HoldId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// Makes up hold ids from one random number. A core gets a new number at each start.
#[derive(Debug)]
pub struct HoldIds(pub u128);

impl HoldIds {
    /// Odd, so that no id comes twice, and large, so that two in a row do not look alike.
    const STRIDE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

    pub fn next_id(&mut self) -> HoldId {
        self.0 = self.0.wrapping_add(Self::STRIDE);
        HoldId(format!("{:032x}", self.0))
    }

    pub fn attempt(&mut self, supplier: &str, limit: HoldLimit, sighted_at: Time) -> Attempt {
        Attempt { id: self.next_id(), supplier: supplier.into(), limit, sighted_at }
    }
}

/// A supplier to ask, and the id to ask under.
#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub id: HoldId,
    pub supplier: String,
    pub limit: HoldLimit,
    /// When the seats were seen, or the supplier before this one declined.
    pub sighted_at: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub id: HoldId,
    pub supplier: String,
    pub offer: Offer,
    pub stage: Stage,
    /// The supplier's word once it has left `pending`.
    pub reply: Option<Reply>,
    /// The order's version that was confirmed, so that a repeat of that request is recognised.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_version: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sighted_at: Option<Time>,
    #[serde(default, skip_serializing_if = "Part::is_whole_plan")]
    pub part: Part,
    /// When seatwatch learned of the ticket. Format 1 leaves it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issued_at: Option<Time>,
}

/// A hold's share of its plan. The default is a whole party on a direct offer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// From 0, in the order in which the parts are paid for.
    pub number: u8,
    /// Places in the order's list. `None` is everybody.
    pub passengers: Option<Vec<u8>>,
    pub section: Section,
    pub longer: Option<Box<Longer>>,
    /// Where it is below the order's own cap.
    pub max_fare: Option<Fen>,
    /// Preferred berths are not asked for, since they may be why the last hold on this offer failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_any_berth: bool,
}

impl Part {
    pub fn is_whole_plan(&self) -> bool {
        *self == Self::default()
    }
}

/// What seatwatch means to do with a hold. It only ever moves down this list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Asking,
    Held,
    Confirming,
    /// Releasing, after which the order watches again.
    Unsuitable,
    /// The same, because another part of its plan has failed.
    Unneeded,
    /// Releasing, after which the order has failed.
    Failing,
    /// Releasing, after which the order has expired.
    Expiring,
    /// Releasing, after which the order is cancelled.
    Cancelling,
}

/// A call of the supplier protocol, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Put,
    Confirm,
    Release,
    Get,
}

/// Calls wait for a supplier in the order of these fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CallRank {
    /// Questions, releases and repeats can go on for long, so they never hold up a purchase.
    can_wait: bool,
    priority: Reverse<i32>,
    call: Call,
    age: OrderId,
}

impl Call {
    pub fn rank(self, order: OrderId, priority: i32, is_repeat: bool) -> CallRank {
        let can_wait = is_repeat || matches!(self, Self::Release | Self::Get);
        CallRank { can_wait, priority: Reverse(priority), call: self, age: order }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HoldState {
    Pending,
    Held,
    Confirming,
    Ticketed,
    Refused,
    Released,
    Expired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    SoldOut,
    NotOnSale,
    Busy,
    Account,
    TrainUnavailable,
    TripConflict,
    Passenger,
    /// Of a waitlist.
    Full,
    /// A refusal still proves that no seat is held, whatever its reason.
    #[serde(other)]
    Unknown,
}

/// A hold as its supplier says that it stands.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reply {
    pub state: HoldState,
    pub total_fen: Option<Fen>,
    pub expires_at: Option<Time>,
    pub seats: Option<Vec<Seat>>,
    pub ticket_number: Option<String>,
    pub reason: Option<Reason>,
    #[serde(flatten)]
    pub remark: Remark,
    /// When it arrived, which is a little before it is recorded.
    #[serde(skip)]
    pub heard_at: Option<Time>,
}

// Older suppliers may have fields of these names that mean something else, so other types are ignored.
/// What a supplier adds to a refusal.
#[serde_as]
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Remark {
    /// An index into the request's `passengers`.
    #[serde_as(deserialize_as = "DefaultOnError")]
    pub passenger: Option<usize>,
    /// For the distributor. The first 200 characters are kept.
    #[serde_as(deserialize_as = "DefaultOnError")]
    pub message: Option<String>,
}

#[serde_as]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Seat {
    /// As the supplier wrote it.
    pub class: String,
    pub coach: Option<String>,
    pub seat: Option<String>,
    /// On a sleeper: `lower`, `middle` or `upper`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub berth: Option<String>,
    pub fare_fen: Option<Fen>,
    /// This passenger's own, if the supplier gives one.
    #[serde_as(deserialize_as = "DefaultOnError")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ticket_number: Option<String>,
}

impl HoldState {
    /// Whether it proves that no seat is held.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Refused | Self::Released | Self::Expired)
    }
}

impl Reply {
    pub fn number(&self) -> Arg {
        self.ticket_number.as_ref().map_or_else(|| msg::without_a_number().into(), Arg::from)
    }

    pub fn bare(state: HoldState) -> Self {
        Self {
            state,
            total_fen: None,
            expires_at: None,
            seats: None,
            ticket_number: None,
            reason: None,
            remark: Remark::default(),
            heard_at: None,
        }
    }

    /// Fills what a short answer left out from what the supplier said before.
    pub fn over(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        Self {
            total_fen: self.total_fen.or(earlier.total_fen),
            expires_at: self.expires_at.or(earlier.expires_at),
            seats: self.seats.filter(|seats| !seats.is_empty()).or(earlier.seats),
            ..self
        }
    }

    /// What each of `party` seats costs. `None` where the supplier does not say.
    fn fares(&self, party: usize) -> impl Iterator<Item = Option<Fen>> {
        let share = self.share(party);
        let seats = self.seats.as_deref().unwrap_or_default();
        (0..party).map(move |place| seats.get(place).and_then(|seat| seat.fare_fen).or(share))
    }

    fn share(&self, party: usize) -> Option<Fen> {
        self.total_fen.map(|total| Fen(total.0.div_ceil(party as u32)))
    }
}

as_arg!(Text: &HoldId);
as_arg!(word: HoldState, Reason);

impl Seat {
    /// The wish of a passenger that it breaks, or is silent about.
    fn broken_wish(&self, passenger: &Passenger, class: Class) -> Option<Message> {
        let berth = passenger.berth.filter(|_| !class.berths().is_empty());
        let side = passenger.seat.filter(|_| class.has_lettered_seats());
        let described = |place: &Option<String>| {
            place.as_ref().map_or_else(|| msg::place_not_named().into(), Arg::word)
        };
        match (berth, side) {
            (Some(wish), _) if self.berth.as_deref().and_then(Berth::named) != berth => {
                Some(msg::wrong_berth(described(&self.berth), Arg::word(wish)))
            }
            (_, Some(wish)) if self.seat.as_deref().and_then(SeatSide::of) != side => {
                Some(msg::wrong_seat(described(&self.seat), Arg::word(wish)))
            }
            _ => None,
        }
    }
}

impl Hold {
    /// For the whole party.
    pub fn asking(id: HoldId, supplier: String, offer: Offer, sighted_at: Time) -> Self {
        Self {
            id,
            supplier,
            offer,
            stage: Stage::Asking,
            reply: None,
            confirmed_version: None,
            sighted_at: Some(sighted_at),
            part: Part::default(),
            issued_at: None,
        }
    }

    pub fn is_issued(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.state == HoldState::Ticketed)
    }

    pub fn is_being_released(&self) -> bool {
        self.stage > Stage::Confirming && !self.is_issued()
    }

    /// Their places in the order's list.
    pub fn passengers(&self, spec: &Spec) -> Vec<u8> {
        self.part.passengers.clone().unwrap_or_else(|| (0..spec.party).collect())
    }

    pub fn travellers<'a>(&self, spec: &'a Spec) -> impl Iterator<Item = &'a Passenger> + use<'a> {
        self.passengers(spec)
            .into_iter()
            .filter_map(|place| spec.passengers.get(usize::from(place)))
    }

    /// As its supplier is told of them.
    pub fn passengers_to_send(&self, spec: &Spec) -> Vec<Passenger> {
        let berth = |one: &Passenger| one.berth.filter(|_| !self.part.takes_any_berth);
        self.travellers(spec).map(|one| Passenger { berth: berth(one), ..one.clone() }).collect()
    }

    pub fn max_fare(&self, spec: &Spec) -> Option<Fen> {
        self.part.max_fare.into_iter().chain(spec.asked.max_fare_fen).min()
    }

    pub fn trip(&self) -> Trip {
        Trip::of(&self.offer, self.part.longer.as_deref())
    }

    /// The most that one of its seats costs: by its supplier's word, or else as it was seen.
    pub fn highest_fare(&self, spec: &Spec) -> Option<Fen> {
        let party = self.passengers(spec).len();
        let said = self.reply.iter().flat_map(|reply| reply.fares(party)).flatten().max();
        said.or(self.offer.fare)
    }

    /// Of all its seats, by its supplier's word.
    pub fn stated_cost(&self, spec: &Spec) -> Option<Fen> {
        let reply = self.reply.as_ref()?;
        reply.total_fen.or_else(|| reply.fares(self.passengers(spec).len()).sum())
    }

    /// The same, or else by the fare that was seen, or else by the cap.
    pub fn cost(&self, spec: &Spec) -> Option<Fen> {
        let each = self.offer.fare.or(self.max_fare(spec));
        self.stated_cost(spec).or(each.map(|fare| fare.times(self.passengers(spec).len() as u8)))
    }

    /// What the seats of these places in the order's list cost.
    pub(super) fn fares_of(&self, places: &[u8], spec: &Spec) -> Vec<Option<Fen>> {
        let all = self.passengers(spec);
        let fares = self.reply.iter().flat_map(|reply| reply.fares(all.len()));
        let theirs = all.iter().zip(fares).filter(|(place, _)| places.contains(place));
        theirs.map(|(_, fare)| fare.or(self.offer.fare)).collect()
    }

    pub(super) fn expires_by(&self, time: Time) -> bool {
        self.reply.as_ref().and_then(|reply| reply.expires_at).is_some_and(|expiry| expiry <= time)
    }

    /// How held seats break the order, if they do, in all but their places.
    pub(super) fn flaw(&self, reply: &Reply, spec: &Spec) -> Option<Message> {
        let party = self.passengers(spec).len();
        let asked = self.offer.key.class;
        let seats = reply.seats.as_deref().unwrap_or_default();
        if seats.len() != party {
            return Some(msg::wrong_seat_count(seats.len(), party));
        }
        if let Some(seat) = seats.iter().find(|seat| seat.class.parse() != Ok(asked)) {
            return Some(msg::wrong_class(Arg::typed(&seat.class), asked));
        }
        let cap = self.max_fare(spec)?;
        let fares: Option<Vec<Fen>> = reply.fares(party).collect();
        match fares.and_then(|all| all.into_iter().chain(reply.share(party)).max()) {
            None => Some(msg::no_fare_stated(cap)),
            Some(fare) => (fare > cap).then(|| msg::fare_over_cap(fare, cap)),
        }
    }

    /// How they break a place that the order requires. Seats are listed in passenger order.
    pub(super) fn wrong_place(&self, reply: &Reply, spec: &Spec) -> Option<Message> {
        let seats = reply.seats.iter().flatten().filter(|_| spec.requires_places());
        let mut seated = seats.zip(self.travellers(spec));
        seated.find_map(|(seat, passenger)| seat.broken_wish(passenger, self.offer.key.class))
    }

    /// Whether the supplier owes an answer.
    pub fn is_waiting(&self) -> bool {
        self.stage != Stage::Held
    }

    /// Whether the supplier has been silent since `before`, whatever else has happened.
    pub fn still_waits_as(&self, before: &Self) -> bool {
        self.id == before.id && before.is_waiting() && self.reply == before.reply
    }

    /// The call that moves this hold on, given what the supplier answered to the last one.
    pub fn next_call(&self, last: Option<HoldState>) -> Call {
        match (self.stage, last) {
            (Stage::Asking, None) => Call::Put,
            (Stage::Asking | Stage::Held, _) => Call::Get,
            (Stage::Confirming, Some(HoldState::Confirming)) => Call::Get,
            (Stage::Confirming, _) => Call::Confirm,
            _ => Call::Release,
        }
    }
}
