//! Refunds: an estimate, asking the supplier, and recording one that was made outside.

use std::sync::Arc;

use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    Result,
    access::{Caller, Staff},
    orders::Orders,
    require_upgraded,
};
use crate::{
    adapters::{clock, supplier::unused_hold_id},
    domain::{
        message::msg,
        order::{Abilities, Estimate, Event, HoldId, OrderView, RefundRequest, RefundWay},
        railway::seats::Fen,
        storage::Rejection,
        text::Invalid,
    },
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EstimateQuery {
    /// Indexes into the order's list, such as `0,2`. Left out for all.
    passengers: Option<String>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RefundRequest)]
pub struct WhoToRefund {
    /// Indexes into the order's list. Left out for all who have a ticket.
    #[schema(value_type = Option<Vec<u32>>)]
    passengers: Option<Vec<u8>>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OutsideRefund {
    /// Indexes into the order's list. Left out for all on the ticket.
    #[schema(value_type = Option<Vec<u32>>)]
    passengers: Option<Vec<u8>>,
    /// Which ticket, if these passengers have several.
    hold_id: Option<HoldId>,
    refund_fen: Fen,
    /// Unless given, all that did not come back.
    fee_fen: Option<Fen>,
    /// For the order's history. The distributor sees it.
    reason: String,
}

pub struct Refunds {
    pub orders: Arc<Orders>,
    pub suppliers: Vec<Abilities>,
}

impl Refunds {
    pub async fn estimate(
        &self,
        caller: &Caller,
        id: &str,
        query: EstimateQuery,
    ) -> Result<Estimate> {
        let places = |typed: &String| {
            let places = typed.split(',').map(|place| place.trim().parse::<u8>());
            let places = places.collect::<std::result::Result<Vec<_>, _>>();
            places.map_err(|_| Invalid::new("passengers", msg::not_indexes()))
        };
        let passengers = query.passengers.as_ref().map(places).transpose()?;
        let order = self.orders.record(caller, id).await?.order;
        Ok(order
            .estimate_refund(passengers.as_deref(), clock::now())
            .map_err(Rejection::Refused)?)
    }

    pub async fn refund(&self, caller: &Caller, id: &str, who: WhoToRefund) -> Result<OrderView> {
        self.request(caller, id, who.passengers, RefundWay::Ask(self.suppliers.clone())).await
    }

    pub async fn record(&self, by: Staff, id: &str, made: OutsideRefund) -> Result<OrderView> {
        let OutsideRefund { passengers, hold_id, refund_fen, fee_fen, reason } = made;
        let reason = super::reason(&reason)?;
        let way = RefundWay::Record { ticket: hold_id, refund_fen, fee_fen, reason };
        self.request(&Caller::Staff(by), id, passengers, way).await
    }

    async fn request(
        &self,
        caller: &Caller,
        id: &str,
        passengers: Option<Vec<u8>>,
        way: RefundWay,
    ) -> Result<OrderView> {
        let outdated = self.orders.cluster.get().outdated_nodes(&self.orders.node);
        require_upgraded(&outdated, "refund", msg::older_nodes_lack_refunds())?;
        let request = RefundRequest { id: unused_hold_id(), passengers, way };
        self.orders.act(caller, id, Event::Refund(request.into())).await
    }
}
