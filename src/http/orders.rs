//! Orders, and the feed of their events.

use std::sync::Arc;

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::StatusCode,
    patch, post,
    web::{Data, Json, Path, Payload},
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Either, Key},
    input::{self, MAX_BODY},
    problem::Problem,
};
use crate::{
    domain::{
        order::{Amendment, Distributor, Event, OrderRequest, OrderView},
        text::Invalid,
    },
    service::{
        Paging, Result,
        events::{Events, Feed},
        explain::{Explainer, Explanation},
        intake::{IntakeService, Placed},
        orders::{History, OrderPage, OrderQuery, Orders},
    },
};

const MAX_BATCH: usize = 1000;
const MAX_BATCH_BYTES: usize = 4 << 20;

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_order).service(create_orders).service(list_orders).service(get_order);
    config.service(amend_order).service(order_events).service(explain_order);
    config.service(cancel_order).service(confirm_order).service(event_feed);
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch<'a> {
    #[serde(borrow)]
    #[schema(value_type = Vec<OrderRequest>, max_items = 1000)]
    orders: Vec<&'a RawValue>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BatchOptions {
    /// Answers with the statuses alone, and places nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, ToSchema)]
struct BatchResults {
    /// One for each order, in the order sent.
    results: Vec<BatchResult>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, ToSchema)]
struct BatchResult {
    /// As for one order.
    status: u16,
    order: Option<OrderView>,
    problem: Option<Problem>,
}

fn status(placed: &Placed) -> StatusCode {
    if placed.is_new { StatusCode::CREATED } else { StatusCode::OK }
}

pub async fn place_one(
    service: &IntakeService,
    by: &Distributor,
    payload: Payload,
) -> Result<(StatusCode, OrderView)> {
    let _room = service.intake_room(by, 0)?;
    let request = input::body(payload).await?;
    let placed = service.place(by, [Ok(request)].into_iter(), false).await?.remove(0)?;
    Ok((status(&placed), placed.order))
}

/// Place an order
#[utoipa::path(tag = "orders", security(("distributor" = [])), request_body = OrderRequest, responses(
    (status = 201, description = "Accepted and durable", body = OrderView),
    (status = 200, description = "The same reference and content again", body = OrderView),
    (status = 409, description = "The reference is in use for other content"),
    (status = 429, description = "The distributor's quota of live orders is used up"),
))]
#[post("/v1/orders")]
async fn create_order(
    service: Data<IntakeService>,
    Key(own): Key<Arc<Distributor>>,
    payload: Payload,
) -> Result<HttpResponse> {
    place_one(&service, &own, payload)
        .await
        .map(|(status, order)| HttpResponse::build(status).json(order))
}

/// Place up to 1,000 orders
///
/// Each is accepted or refused on its own. The body may be 4 MiB.
#[utoipa::path(tag = "orders", security(("distributor" = [])), params(BatchOptions), request_body = Batch, responses(
    (status = 200, description = "A result for each order", body = BatchResults),
))]
#[post("/v1/orders/batch")]
async fn create_orders(
    service: Data<IntakeService>,
    Key(own): Key<Arc<Distributor>>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<BatchResults> {
    let _room = service.intake_room(&own, input::declared_size(&request, MAX_BATCH_BYTES)?)?;
    let BatchOptions { dry_run } = input::query(&request)?;
    let bytes = input::bytes(payload, MAX_BATCH_BYTES).await?;
    let Batch { orders } = input::json(&bytes)?;
    if orders.len() > MAX_BATCH {
        return Err(Invalid::new(
            "orders",
            format!("lists {}; the limit is {MAX_BATCH}", orders.len()),
        )
        .into());
    }
    let read = |raw: &RawValue| match raw.get().as_bytes() {
        text if text.len() > MAX_BODY => Err(input::too_large(MAX_BODY)),
        text => input::json(text),
    };
    let result = |placed: Result<Placed>| match placed.map_err(|error| Problem::from(&error)) {
        Ok(placed) => BatchResult {
            status: status(&placed).as_u16(),
            order: (!dry_run).then_some(placed.order),
            problem: None,
        },
        Err(problem) => BatchResult { status: problem.status, order: None, problem: Some(problem) },
    };
    let placed = service.place(&own, orders.into_iter().map(read), dry_run).await?;
    Ok(Json(BatchResults { results: placed.into_iter().map(result).collect() }))
}

/// List orders
#[utoipa::path(tag = "orders", params(OrderQuery), responses(
    (status = 200, description = "One page", body = OrderPage),
    (status = 404, description = "No such distributor"),
))]
#[get("/v1/orders")]
async fn list_orders(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    request: HttpRequest,
) -> Answer<OrderPage> {
    service.orders(&caller, input::query(&request)?).await.map(Json)
}

/// Read an order
#[utoipa::path(tag = "orders", responses((status = 200, description = "The order", body = OrderView)))]
#[get("/v1/orders/{id}")]
async fn get_order(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
) -> Answer<OrderView> {
    service.order(&caller, &id).await.map(Json)
}

/// Amend a watching order
///
/// It keeps its place in the queue.
#[utoipa::path(tag = "orders", request_body = Amendment, responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It is not watching, has changed since `version`, or has a ticket that rules the change out"),
))]
#[patch("/v1/orders/{id}")]
async fn amend_order(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
    payload: Payload,
) -> Answer<OrderView> {
    service.amend(&caller, &id, input::body(payload).await?).await.map(Json)
}

/// Read an order's history
#[utoipa::path(tag = "orders", responses((status = 200, description = "Its events", body = History)))]
#[get("/v1/orders/{id}/events")]
async fn order_events(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
) -> Answer<History> {
    service.history(&caller, &id).await.map(Json)
}

/// Ask why an order has no ticket yet
#[utoipa::path(tag = "orders", responses((status = 200, description = "Each route and train", body = Explanation)))]
#[get("/v1/orders/{id}/explain")]
async fn explain_order(
    service: Data<Explainer>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
) -> Answer<Explanation> {
    service.explain(&caller, &id).await.map(Json)
}

/// Cancel an order
///
/// While a hold is open it is `cancelling`, until the supplier has released the seats.
#[utoipa::path(tag = "orders", responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It is confirming or ticketed"),
))]
#[post("/v1/orders/{id}/cancel")]
async fn cancel_order(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
) -> Answer<OrderView> {
    service.act(&caller, &id, Event::Cancel).await.map(Json)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Confirmation {
    /// The order's version as last read. Without it, whichever hold is current is paid for.
    version: Option<i32>,
}

/// Pay for a held order
#[utoipa::path(tag = "orders", request_body = Option<Confirmation>, responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It is neither held nor already confirmed, or has changed since `version`"),
))]
#[post("/v1/orders/{id}/confirm")]
async fn confirm_order(
    service: Data<Orders>,
    Key(Either(caller)): Key<Either>,
    id: Path<String>,
    payload: Payload,
) -> Answer<OrderView> {
    let Confirmation { version } = input::optional_body(payload).await?;
    service.act(&caller, &id, Event::Confirm { version }).await.map(Json)
}

/// Catch up on webhook events
///
/// Oldest first, and none skipped.
#[utoipa::path(tag = "orders", security(("distributor" = [])), params(Paging), responses(
    (status = 200, description = "One page", body = Feed),
))]
#[get("/v1/events")]
async fn event_feed(
    service: Data<Events>,
    Key(own): Key<Arc<Distributor>>,
    request: HttpRequest,
) -> Answer<Feed> {
    service.feed(&own, &input::query(&request)?).await.map(Json)
}
