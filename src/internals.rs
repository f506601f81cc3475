//! What the benchmarks and the fuzzer reach into. It is no part of any release's interface.

use crate::domain::order::{
    Intake, OrderRequest,
    want::{Memory, Want},
};
pub use crate::{
    adapters::{
        railway::reply::{Reply, parse},
        sheets::{Source, read},
    },
    domain::{
        book::{Book, Poll, explain::verdicts},
        calendar::{Day, SalesRules, Time, Window},
        order::want::{OrderId, Standing},
        plan::HoldLimit,
        railway::{
            route::{Pair, Route},
            seats::{Class, OfferKey, Snapshot},
            stations::Stations,
        },
    },
    sim::{Sale, World, script},
};

/// Checks an order as intake does.
pub fn want(order: serde_json::Value, stations: &Stations, now: Time) -> anyhow::Result<Want> {
    let mut request: OrderRequest = serde_json::from_value(order)?;
    request.normalise(stations);
    let spec = request.check(&Intake {
        stations,
        now,
        max_priority: 9,
        suppliers: &[crate::domain::order::Abilities::plain("east")],
        outdated_nodes: &[],
    })?;
    Ok(spec.want(Memory::default()))
}
