//! What follows a sale: refunds, statements, suppliers' figures, and reconciling.

use actix_web::{
    HttpRequest, HttpResponse, get,
    http::header::ContentDisposition,
    post,
    web::{Data, Json, Path, Payload},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Accountant, Admin, Agent, Editor, Key, Reader, Viewer},
    input,
};
use crate::{
    domain::{
        order::{Estimate, HoldId, OrderView},
        reconciling::report::Report,
    },
    service::{
        Result,
        holds::Dismissal,
        reconciling::{ReconcileRequest, ReconciliationView, Reconciling},
        refunds::{EstimateQuery, OutsideRefund, Refunds, WhoToRefund},
        statements::{
            DaysQuery, Download, Format, Statement, StatementQuery, Statements, SupplierList,
        },
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(estimate_refund).service(refund_order).service(record_refund);
    config.service(get_statement).service(list_suppliers);
    config.service(reconcile).service(get_reconciliation).service(dismiss_finding);
}

/// Estimate a refund
///
/// By the railway's fees, for the seats that no refund covers yet.
#[utoipa::path(tag = "orders", params(EstimateQuery), responses(
    (status = 200, description = "The estimate", body = Estimate),
    (status = 409, description = "It has no ticket"),
    (status = 422, description = "No such passenger"),
))]
#[get("/v1/orders/{id}/refund")]
async fn estimate_refund(
    service: Data<Refunds>,
    Key(caller): Key<Reader>,
    id: Path<String>,
    request: HttpRequest,
) -> Answer<Estimate> {
    service.estimate(&caller, &id, input::query(&request)?).await.map(Json)
}

/// Refund some or all of an order's passengers
///
/// A repeat refunds nothing more. The outcome comes in `refunds`, and as a webhook.
#[utoipa::path(tag = "orders", request_body = Option<WhoToRefund>, responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It has no ticket, or its supplier makes no refunds"),
))]
#[post("/v1/orders/{id}/refund")]
async fn refund_order(
    service: Data<Refunds>,
    Key(caller): Key<Editor>,
    id: Path<String>,
    payload: Payload,
) -> Answer<OrderView> {
    service.refund(&caller, &id, input::optional_body(payload).await?).await.map(Json)
}

/// Record a refund that was made outside seatwatch
///
/// It also settles a pending refund of the same passengers. A repeat records nothing more.
#[utoipa::path(tag = "admin", security(("admin" = []), ("agent" = [])), request_body = OutsideRefund, responses(
    (status = 200, description = "The order", body = OrderView),
    (status = 409, description = "It has no ticket, or these passengers have another refund"),
))]
#[post("/v1/admin/orders/{id}/refunds")]
async fn record_refund(
    service: Data<Refunds>,
    Key(by): Key<Agent>,
    id: Path<String>,
    payload: Payload,
) -> Answer<OrderView> {
    service.record(by, &id, input::body(payload).await?).await.map(Json)
}

/// Read a statement
///
/// One line for each ticket and refund of some Beijing days, and then the totals. A distributor
/// gets only its own. If the database fails midway, the answer is cut off before its totals.
#[utoipa::path(tag = "orders", security(("distributor" = []), ("admin" = []), ("viewer" = [])), params(StatementQuery), responses(
    (status = 200, description = "The statement", content((Statement = "application/json"), (String = "text/csv"))),
    (status = 404, description = "No such distributor"),
))]
#[get("/v1/statements")]
async fn get_statement(
    service: Data<Statements>,
    Key(caller): Key<Accountant>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    let Download { format, days, body } =
        service.statement(&caller, input::query(&request)?).await?;
    let mut response = HttpResponse::Ok();
    match format {
        Format::Json => response.content_type("application/json"),
        Format::Csv => response.content_type("text/csv; charset=utf-8").insert_header(
            ContentDisposition::attachment(format!("statement-{}-{}.csv", days.first, days.last)),
        ),
    };
    Ok(response.streaming(body))
}

/// Read each supplier's win rate, latency and spend
#[utoipa::path(tag = "admin", params(DaysQuery), responses(
    (status = 200, description = "The suppliers", body = SupplierList),
))]
#[get("/v1/admin/suppliers")]
async fn list_suppliers(
    service: Data<Statements>,
    _: Key<Viewer>,
    request: HttpRequest,
) -> Answer<SupplierList> {
    service.suppliers(input::query(&request)?).await.map(Json)
}

/// Compare the suppliers' listings with the database
///
/// It answers when every listing has been read, which can take minutes.
#[utoipa::path(tag = "admin", request_body = Option<ReconcileRequest>, responses(
    (status = 200, description = "What was adopted, released and left unexplained", body = Report),
    (status = 409, description = "No supplier has `listing`"),
))]
#[post("/v1/admin/reconcile")]
async fn reconcile(
    service: Data<Reconciling>,
    Key(admin): Key<Admin>,
    payload: Payload,
) -> Answer<Report> {
    service.reconcile(&admin, input::optional_body(payload).await?).await.map(Json)
}

/// Read the last run of reconciling, and all that is still unexplained
#[utoipa::path(tag = "admin", responses((status = 200, description = "The findings", body = ReconciliationView)))]
#[get("/v1/admin/reconcile")]
async fn get_reconciliation(
    service: Data<Reconciling>,
    _: Key<Viewer>,
) -> Answer<ReconciliationView> {
    service.reconciliation().await.map(Json)
}

/// Dismiss something unexplained that has been dealt with
///
/// Later runs pass over it, so it no longer keeps booking paused after a loss.
#[utoipa::path(tag = "admin", request_body = Dismissal, responses((status = 204, description = "Dismissed")))]
#[post("/v1/admin/reconcile/{id}/dismiss")]
async fn dismiss_finding(
    service: Data<Reconciling>,
    Key(admin): Key<Admin>,
    id: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    service.dismiss(&admin, HoldId(id.into_inner()), input::body(payload).await?).await?;
    Ok(HttpResponse::NoContent().finish())
}
