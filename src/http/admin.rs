//! The operator's routes for the cluster, the frequency, holds and the audit trail.

use actix_web::{
    HttpRequest, HttpResponse, delete, get, post, put,
    web::{Data, Json, Path, Payload},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Admin, Anybody, Key, Reader, Viewer},
    input,
};
use crate::{
    domain::order::{HoldId, OrderView},
    service::{
        Result,
        access::Access,
        audit::{AuditPage, AuditQuery, AuditTrail},
        cluster::{ClusterService, ClusterView},
        frequency::{FrequencyService, FrequencyView, Tuning},
        holds::{Callback, Dismissal, Holds, OpenHolds, Resolution},
        overview::{Activity, Me, Overview, OverviewService, SuspensionDismissal},
        routes::{RouteList, Routes},
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(get_overview).service(get_cluster).service(drain_node).service(undrain_node);
    config.service(forget_node).service(get_frequency).service(set_frequency).service(audit_trail);
    config.service(lift_railway_pause).service(list_holds).service(resolve_hold);
    config.service(dismiss_hold).service(supplier_callback).service(get_me);
    config.service(get_activity).service(list_routes).service(dismiss_suspension);
}

/// Read the load, the budget, suppliers and open incidents
#[utoipa::path(tag = "admin", responses((status = 200, description = "The overview", body = Overview)))]
#[get("/v1/admin/overview")]
async fn get_overview(service: Data<OverviewService>, _: Key<Viewer>) -> Json<Overview> {
    Json(service.overview().await)
}

/// Read whose key this is, and what keeps orders from being bought
#[utoipa::path(tag = "status", responses((status = 200, description = "The caller", body = Me)))]
#[get("/v1/me")]
async fn get_me(service: Data<OverviewService>, Key(caller): Key<Reader>) -> Answer<Me> {
    service.me(&caller).map(Json)
}

/// Read the last day's polls and tickets
#[utoipa::path(tag = "admin", responses((status = 200, description = "Each minute", body = Activity)))]
#[get("/v1/admin/activity")]
async fn get_activity(service: Data<OverviewService>, _: Key<Viewer>) -> Answer<Activity> {
    service.activity().await.map(Json)
}

/// List the busiest routes, and the sales that are about to open
#[utoipa::path(tag = "admin", responses((status = 200, description = "The routes", body = RouteList)))]
#[get("/v1/admin/routes")]
async fn list_routes(service: Data<Routes>, _: Key<Viewer>) -> Answer<RouteList> {
    service.busiest().await.map(Json)
}

/// End the alert about a suspended train
#[utoipa::path(tag = "admin", request_body = SuspensionDismissal, responses(
    (status = 204, description = "Dismissed"),
    (status = 404, description = "There is no such alert"),
))]
#[post("/v1/admin/suspensions/dismiss")]
async fn dismiss_suspension(
    service: Data<OverviewService>,
    Key(admin): Key<Admin>,
    payload: Payload,
) -> Result<HttpResponse> {
    service.dismiss_suspension(&admin, input::body(payload).await?).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Read the leader, the nodes and their shards
#[utoipa::path(tag = "admin", responses((status = 200, description = "The cluster", body = ClusterView)))]
#[get("/v1/admin/cluster")]
async fn get_cluster(service: Data<ClusterService>, _: Key<Viewer>) -> Json<ClusterView> {
    Json(service.cluster())
}

/// Move a node's shards away
///
/// It stays drained through restarts. The last working node keeps its shards.
#[utoipa::path(tag = "admin", responses((status = 202, description = "Shards are moving")))]
#[post("/v1/admin/nodes/{id}/drain")]
async fn drain_node(
    service: Data<ClusterService>,
    Key(admin): Key<Admin>,
    id: Path<String>,
) -> Result<HttpResponse> {
    service.drain(&admin, &id, true).await.map(|()| HttpResponse::Accepted().finish())
}

/// Let a node take shards again
#[utoipa::path(tag = "admin", responses((status = 202, description = "Shards are moving")))]
#[delete("/v1/admin/nodes/{id}/drain")]
async fn undrain_node(
    service: Data<ClusterService>,
    Key(admin): Key<Admin>,
    id: Path<String>,
) -> Result<HttpResponse> {
    service.drain(&admin, &id, false).await.map(|()| HttpResponse::Accepted().finish())
}

/// Forget a node that has stopped for good
///
/// It is then no longer reported lost, and no longer holds back a newer stored format.
#[utoipa::path(tag = "admin", responses(
    (status = 204, description = "Forgotten"),
    (status = 409, description = "It is running"),
))]
#[delete("/v1/admin/nodes/{id}")]
async fn forget_node(
    service: Data<ClusterService>,
    Key(admin): Key<Admin>,
    id: Path<String>,
) -> Result<HttpResponse> {
    service.forget_node(&admin, &id).await.map(|()| HttpResponse::NoContent().finish())
}

/// Read the periods and pauses
#[utoipa::path(tag = "admin", responses((status = 200, description = "The frequency", body = FrequencyView)))]
#[get("/v1/admin/frequency")]
async fn get_frequency(service: Data<FrequencyService>, _: Key<Viewer>) -> Answer<FrequencyView> {
    service.frequency().await.map(Json)
}

/// Change the periods, or pause and resume
#[utoipa::path(tag = "admin", request_body = Tuning, responses(
    (status = 200, description = "The frequency, and what the budget allows", body = FrequencyView),
    (status = 409, description = "A field is not as `expected`, or an older node is known"),
))]
#[put("/v1/admin/frequency")]
async fn set_frequency(
    service: Data<FrequencyService>,
    Key(admin): Key<Admin>,
    payload: Payload,
) -> Answer<FrequencyView> {
    service.tune(&admin, input::body(payload).await?).await.map(Json)
}

/// Lift the pauses that the railway's refusals have brought
///
/// Every node asks the railway again within a second or two. Another refusal pauses it again.
#[utoipa::path(tag = "admin", responses((status = 204, description = "Lifted")))]
#[delete("/v1/admin/railway/pause")]
async fn lift_railway_pause(
    service: Data<FrequencyService>,
    Key(admin): Key<Admin>,
) -> Result<HttpResponse> {
    service.lift_railway_pause(&admin).await.map(|()| HttpResponse::NoContent().finish())
}

/// Read the audit trail
///
/// It names the operator whose key was used. Beside the admin key, `X-Seatwatch-Actor` adds a name
/// that nobody checks.
#[utoipa::path(tag = "admin", params(AuditQuery), responses((status = 200, description = "One page", body = AuditPage)))]
#[get("/v1/admin/audit")]
async fn audit_trail(
    service: Data<AuditTrail>,
    _: Key<Viewer>,
    request: HttpRequest,
) -> Answer<AuditPage> {
    service.page(input::query(&request)?).await.map(Json)
}

/// List open and abandoned holds
#[utoipa::path(tag = "admin", responses((status = 200, description = "The holds", body = OpenHolds)))]
#[get("/v1/admin/holds")]
async fn list_holds(service: Data<Holds>, _: Key<Viewer>) -> Answer<OpenHolds> {
    service.open_holds().await.map(Json)
}

/// Record by hand the outcome of a hold or a waitlist entry that its supplier never settles
#[utoipa::path(tag = "admin", request_body = Resolution, responses(
    (status = 200, description = "Its order", body = OrderView),
    (status = 204, description = "It is settled, but its order is damaged and cannot be shown"),
    (status = 409, description = "It was settled meanwhile"),
))]
#[post("/v1/admin/holds/{id}/resolve")]
async fn resolve_hold(
    service: Data<Holds>,
    Key(admin): Key<Admin>,
    id: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    Ok(
        match service.resolve(&admin, HoldId(id.into_inner()), input::body(payload).await?).await? {
            Some(order) => HttpResponse::Ok().json(order),
            None => HttpResponse::NoContent().finish(),
        },
    )
}

/// End the alert about a ticket that no order needs
#[utoipa::path(tag = "admin", request_body = Dismissal, responses(
    (status = 204, description = "Dismissed"),
    (status = 409, description = "Its supplier has not answered yet"),
))]
#[post("/v1/admin/holds/{id}/dismiss")]
async fn dismiss_hold(
    service: Data<Holds>,
    Key(admin): Key<Admin>,
    id: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    service.dismiss(&admin, HoldId(id.into_inner()), input::body(payload).await?).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Prompt seatwatch to ask again about a hold, a waitlist entry or a refund
#[utoipa::path(tag = "suppliers", security(("supplier" = [])), request_body = Callback, responses(
    (status = 204, description = "Noted"),
))]
#[post("/v1/suppliers/{name}/callback")]
async fn supplier_callback(
    service: Data<Holds>,
    access: Data<Access>,
    Key(caller): Key<Anybody>,
    name: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    access.check_supplier(&caller, &name)?;
    service
        .callback(&name, input::body(payload).await?)
        .await
        .map(|()| HttpResponse::NoContent().finish())
}
