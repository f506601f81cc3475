//! Finding, reading and changing orders, and a distributor's events.

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{StatusCode, header::ContentDisposition},
    patch, post,
    web::{Data, Json, Path, Payload},
};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Editor, Key, Owner, Reader},
    input,
    problem::{BatchResult, BatchResults},
};
use crate::{
    domain::order::{Amendment, Event, OrderView},
    service::{
        Paging, Result,
        access::Caller,
        events::{Events, FailedWebhooks, Feed, Redelivery},
        explain::{Explainer, Explanation},
        orders::{BulkChange, History, Orders},
        search::{OrderPage, OrderQuery, OrderSearch, Search},
    },
};

/// Room for a search that lists 10,000 ids.
const MAX_SEARCH_BYTES: usize = 256 << 10;

pub fn routes(config: &mut ServiceConfig) {
    config
        .service(list_orders)
        .service(search_orders)
        .service(export_orders)
        .service(change_orders);
    config.service(get_order).service(amend_order).service(order_events).service(explain_order);
    config.service(cancel_order).service(confirm_order).service(event_feed);
    config.service(own_failed_webhooks).service(redeliver_own_webhooks);
}

/// List orders
#[utoipa::path(tag = "orders", params(OrderQuery), responses(
    (status = 200, description = "One page", body = OrderPage),
    (status = 404, description = "No such distributor"),
))]
#[get("/v1/orders")]
async fn list_orders(
    service: Data<Search>,
    Key(caller): Key<Reader>,
    request: HttpRequest,
) -> Answer<OrderPage> {
    service.page(&caller, input::query::<OrderQuery>(&request)?.into()).await.map(Json)
}

async fn search_in(payload: Payload) -> Result<OrderSearch> {
    input::optional_json(&input::bytes(payload, MAX_SEARCH_BYTES).await?)
}

/// Search orders
///
/// It is a POST, so that no log holds a passenger.
#[utoipa::path(tag = "orders", request_body = Option<OrderSearch>,
    security(("distributor" = []), ("admin" = []), ("agent" = []), ("viewer" = [])),
    responses(
        (status = 200, description = "One page", body = OrderPage),
        (status = 404, description = "No such distributor"),
    ),
)]
#[post("/v1/orders/search")]
async fn search_orders(
    service: Data<Search>,
    Key(caller): Key<Reader>,
    payload: Payload,
) -> Answer<OrderPage> {
    service.page(&caller, search_in(payload).await?).await.map(Json)
}

/// Export the orders that a search finds
///
/// All of them, whatever `limit` says, with id numbers masked.
#[utoipa::path(tag = "orders", request_body = Option<OrderSearch>,
    security(("distributor" = []), ("admin" = []), ("agent" = []), ("viewer" = [])),
    responses(
        (status = 200, description = "A row for each order", body = String, content_type = "text/csv"),
        (status = 404, description = "No such distributor"),
    ),
)]
#[post("/v1/orders/export")]
async fn export_orders(
    service: Data<Search>,
    Key(caller): Key<Reader>,
    payload: Payload,
) -> Result<HttpResponse> {
    let body = service.export(caller, search_in(payload).await?).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header(ContentDisposition::attachment("orders.csv"))
        .streaming(body))
}

/// Cancel or amend up to 1,000 orders
///
/// Each takes or refuses the change on its own. A repeat changes nothing more.
#[utoipa::path(tag = "orders", request_body = BulkChange, responses(
    (status = 200, description = "A result for each order", body = BatchResults),
))]
#[post("/v1/orders/bulk")]
async fn change_orders(
    service: Data<Orders>,
    Key(caller): Key<Editor>,
    payload: Payload,
) -> Answer<BatchResults> {
    let changed = service.change_many(&caller, input::body(payload).await?).await?;
    let result = |one: Result<_>| BatchResult::of(one.map(|order| (StatusCode::OK, Some(order))));
    Ok(Json(BatchResults { results: changed.into_iter().map(result).collect() }))
}

/// Read an order
#[utoipa::path(tag = "orders", responses((status = 200, description = "The order", body = OrderView)))]
#[get("/v1/orders/{id}")]
async fn get_order(
    service: Data<Orders>,
    Key(caller): Key<Reader>,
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
    Key(caller): Key<Editor>,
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
    Key(caller): Key<Reader>,
    id: Path<String>,
) -> Answer<History> {
    service.history(&caller, &id).await.map(Json)
}

/// Ask why an order has no ticket yet
#[utoipa::path(tag = "orders", responses((status = 200, description = "Each route and train", body = Explanation)))]
#[get("/v1/orders/{id}/explain")]
async fn explain_order(
    service: Data<Explainer>,
    Key(caller): Key<Reader>,
    id: Path<String>,
) -> Answer<Explanation> {
    service.explain(&caller, &id).await.map(Json)
}

#[derive(Default, Deserialize, ToSchema)]
struct Cancellation {
    /// Why, for the order's history and its distributor.
    #[schema(max_length = 200)]
    reason: Option<String>,
}

/// Cancel an order
///
/// While a hold is open it is `cancelling`, until the supplier has released the seats.
#[utoipa::path(tag = "orders", request_body = Option<Cancellation>, responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It is confirming or ticketed"),
))]
#[post("/v1/orders/{id}/cancel")]
async fn cancel_order(
    service: Data<Orders>,
    Key(caller): Key<Editor>,
    id: Path<String>,
    payload: Payload,
) -> Answer<OrderView> {
    // Whatever else a client sends with it, the order is cancelled.
    let Cancellation { reason } = input::optional_body(payload).await.unwrap_or_default();
    let reason = reason.filter(|reason| !reason.trim().is_empty());
    service.act(&caller, &id, Event::Cancel(reason)).await.map(Json)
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
    Key(caller): Key<Editor>,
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
    Key(own): Key<Owner>,
    request: HttpRequest,
) -> Answer<Feed> {
    service.feed(&own, &input::query(&request)?).await.map(Json)
}

/// List one's own failed webhooks
#[utoipa::path(tag = "orders", security(("distributor" = [])), responses(
    (status = 200, description = "The latest 100", body = FailedWebhooks),
))]
#[get("/v1/webhooks/failed")]
async fn own_failed_webhooks(
    service: Data<Events>,
    Key(own): Key<Owner>,
) -> Answer<FailedWebhooks> {
    service.failed_webhooks(&own).await.map(Json)
}

/// Have one's own failed webhooks sent again now
#[utoipa::path(tag = "orders", security(("distributor" = [])), responses(
    (status = 200, description = "How many were queued", body = Redelivery),
))]
#[post("/v1/webhooks/redeliver")]
async fn redeliver_own_webhooks(service: Data<Events>, Key(own): Key<Owner>) -> Answer<Redelivery> {
    service.redeliver(&Caller::Distributor(own.clone()), &own).await.map(Json)
}
