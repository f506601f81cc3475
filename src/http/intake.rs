//! Placing orders: by a distributor, or by an operator on its behalf.

use actix_web::{
    HttpRequest, HttpResponse,
    http::StatusCode,
    post,
    web::{Data, Json, Path, Payload},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use utoipa::{IntoParams, ToSchema};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Agent, Editor, Key, Owner},
    input::{self, MAX_BODY},
    problem::{BatchResult, BatchResults, Problem},
};
use crate::{
    adapters::sheets::Entry,
    domain::{
        message::Message,
        order::{Distributor, OrderRequest, OrderView},
        text,
    },
    service::{
        Result,
        access::Staff,
        distributors::Distributors,
        files::{FileOptions, Files, Sheet},
        intake::{IntakeService, Placed},
    },
};

const MAX_BATCH: usize = 1000;
/// Of a batch, or of a file.
const MAX_BYTES: usize = 4 << 20;

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_order).service(create_orders).service(read_file);
    config.service(create_order_for).service(create_orders_for);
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
struct FileContent {
    /// One for each order, under the number of its first row.
    rows: Vec<FileRow>,
    notices: Vec<FileNotice>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, ToSchema)]
struct FileRow {
    row: u64,
    /// As it would be placed. Only a batch checks it.
    #[schema(value_type = Option<Object>)]
    order: Option<Value>,
    problem: Option<Problem>,
}

#[derive(Serialize, ToSchema)]
struct FileNotice {
    text: String,
    message: Message,
}

fn status(placed: &Placed) -> StatusCode {
    if placed.is_new { StatusCode::CREATED } else { StatusCode::OK }
}

async fn place_one(
    service: &IntakeService,
    owner: &Distributor,
    by: Option<&Staff>,
    payload: Payload,
) -> Result<HttpResponse> {
    let _room = service.intake_room(owner, 0)?;
    let request = input::body(payload).await?;
    let placed = service.place(owner, [Ok(request)].into_iter(), false).await?.remove(0)?;
    if let Some(by) = by {
        service.audit(by, owner, [&placed].into_iter()).await?;
    }
    Ok(HttpResponse::build(status(&placed)).json(placed.order))
}

async fn place_batch(
    service: &IntakeService,
    owner: &Distributor,
    by: Option<&Staff>,
    request: &HttpRequest,
    payload: Payload,
) -> Answer<BatchResults> {
    let _room = service.intake_room(owner, input::declared_size(request, MAX_BYTES)?)?;
    let BatchOptions { dry_run } = input::query(request)?;
    let bytes = input::bytes(payload, MAX_BYTES).await?;
    let Batch { orders } = input::json(&bytes)?;
    text::at_most("orders", orders.len(), MAX_BATCH)?;
    let read = |raw: &RawValue| match raw.get().as_bytes() {
        text if text.len() > MAX_BODY => Err(input::too_large(MAX_BODY)),
        text => input::json(text),
    };
    let placed = service.place(owner, orders.into_iter().map(read), dry_run).await?;
    if let Some(by) = by.filter(|_| !dry_run) {
        service.audit(by, owner, placed.iter().flatten()).await?;
    }
    let shown = |placed: Placed| (status(&placed), (!dry_run).then_some(placed.order));
    let results = placed.into_iter().map(|one| BatchResult::of(one.map(shown))).collect();
    Ok(Json(BatchResults { results }))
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
    Key(own): Key<Owner>,
    payload: Payload,
) -> Result<HttpResponse> {
    place_one(&service, &own, None, payload).await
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
    Key(own): Key<Owner>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<BatchResults> {
    place_batch(&service, &own, None, &request, payload).await
}

/// Place an order on a distributor's behalf
#[utoipa::path(tag = "admin", security(("admin" = []), ("agent" = [])), request_body = OrderRequest, responses(
    (status = 201, description = "Accepted and durable", body = OrderView),
    (status = 200, description = "The same reference and content again", body = OrderView),
    (status = 409, description = "The reference is in use for other content"),
    (status = 429, description = "The distributor's quota of live orders is used up"),
))]
#[post("/v1/admin/distributors/{name}/orders")]
async fn create_order_for(
    service: Data<IntakeService>,
    distributors: Data<Distributors>,
    Key(by): Key<Agent>,
    name: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    place_one(&service, &*distributors.distributor_named(&name).await?, Some(&by), payload).await
}

/// Place up to 1,000 orders on a distributor's behalf
#[utoipa::path(tag = "admin", security(("admin" = []), ("agent" = [])), params(BatchOptions), request_body = Batch, responses(
    (status = 200, description = "A result for each order", body = BatchResults),
))]
#[post("/v1/admin/distributors/{name}/orders/batch")]
async fn create_orders_for(
    service: Data<IntakeService>,
    distributors: Data<Distributors>,
    Key(by): Key<Agent>,
    name: Path<String>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<BatchResults> {
    let owner = distributors.distributor_named(&name).await?;
    place_batch(&service, &owner, Some(&by), &request, payload).await
}

/// Read the orders in a CSV or xlsx file
///
/// It places nothing: send them on as a batch. The file may be 4 MiB, with 10,000 orders.
#[utoipa::path(tag = "orders", params(FileOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = 200, description = "An order or a problem for each party", body = FileContent)),
)]
#[post("/v1/orders/read-file")]
async fn read_file(
    service: Data<Files>,
    _: Key<Editor>,
    request: HttpRequest,
    payload: Payload,
) -> Answer<FileContent> {
    let file = input::bytes(payload, MAX_BYTES).await?;
    let Sheet { entries, notices } = service.read(file, input::query(&request)?).await?;
    let row = |Entry { row, order }| match order {
        Ok(order) => FileRow { row, order: Some(order), problem: None },
        Err(invalid) => FileRow { row, order: None, problem: Some(Problem::from(&invalid.into())) },
    };
    let notice = |message: Message| FileNotice { text: message.to_string(), message };
    Ok(Json(FileContent {
        rows: entries.into_iter().map(row).collect(),
        notices: notices.into_iter().map(notice).collect(),
    }))
}
