//! An order: what was asked for, and how far it has come.

mod distributor;
mod history;
mod hold;
mod machine;
mod passenger;
mod repeat;
mod request;
mod spec;
#[cfg(test)]
mod tests;
mod travellers;
mod view;
pub mod want;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::want::{Memory, OrderId, Standing, Want};
pub use self::{
    distributor::{Distributor, Previous},
    history::{HistoryEntry, Kind},
    hold::{Attempt, Call, CallRank, Hold, HoldId, HoldIds, HoldState, Reason, Reply, Seat, Stage},
    machine::{Context, Event, Refusal},
    passenger::Passenger,
    repeat::TypedStations,
    request::{Amendment, Intake, OrderRequest},
    spec::{Mode, Spec},
    travellers::documents,
    view::{OfferView, OrderView},
};
use super::railway::{route::ShardId, seats::OfferKey};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    #[default]
    Watching,
    Holding,
    Held,
    Confirming,
    Ticketed,
    Cancelling,
    Cancelled,
    Expired,
    Failed,
}

impl State {
    pub const LIVE: [Self; 5] =
        [Self::Watching, Self::Holding, Self::Held, Self::Confirming, Self::Cancelling];
    pub const ENDED: [Self; 4] = [Self::Ticketed, Self::Cancelled, Self::Expired, Self::Failed];

    pub fn is_live(self) -> bool {
        Self::LIVE.contains(&self)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub id: OrderId,
    pub version: i32,
    pub state: State,
    pub spec: Spec,
    pub progress: Progress,
}

/// The part of an order that seatwatch writes, stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The open hold, or the one that became the ticket.
    pub hold: Option<Hold>,
    pub memory: Memory,
    /// The offer, and its count, that the last change found sold out at a supplier.
    pub refused: Option<(OfferKey, u8)>,
}

impl Order {
    pub fn new(id: OrderId, spec: Spec) -> Self {
        Self { id, version: 1, state: State::Watching, spec, progress: Progress::default() }
    }

    pub fn open_hold(&self) -> Option<&Hold> {
        self.progress.hold.as_ref().filter(|_| self.state.is_live())
    }

    pub fn has_ticket_from(&self, hold: &HoldId) -> bool {
        self.state == State::Ticketed && self.progress.hold.as_ref().is_some_and(|h| h.id == *hold)
    }

    /// The shards that watch this order, lowest first.
    pub fn shards(&self, shards: u16) -> Vec<ShardId> {
        let mut all: Vec<_> = self.spec.legs.iter().map(|leg| leg.cities.shard(shards)).collect();
        all.sort();
        all.dedup();
        all
    }

    /// Its lowest shard, whose owner drives its holds, deadline and webhooks.
    pub fn home(&self, shards: u16) -> ShardId {
        self.spec.legs.iter().map(|leg| leg.cities.shard(shards)).min().unwrap_or(ShardId(0))
    }

    pub fn want(&self) -> Want {
        self.spec.want(self.progress.memory.clone())
    }

    /// What one of its shards must know of it.
    pub fn standing(&self, shard: ShardId, shards: u16) -> Standing {
        match self.open_hold() {
            Some(hold) if hold.reply.is_none() => {
                Standing::Asking { offer: hold.offer.key, party: self.spec.party }
            }
            None if self.state == State::Watching => {
                let mut want = Box::new(self.want());
                want.itinerary.legs.retain(|leg| leg.cities.shard(shards) == shard);
                Standing::Watching { want, refused: self.progress.refused }
            }
            _ => Standing::Out,
        }
    }
}
