//! The operator's routes for distributors.

use actix_web::{
    HttpResponse, get,
    http::StatusCode,
    patch, post,
    web::{Data, Json, Path, Payload},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{Answer, auth::Key, input, orders::place_one};
use crate::{
    domain::{
        order::{OrderRequest, OrderView},
        text::Invalid,
    },
    service::{
        Result,
        access::Admin,
        cluster::ClusterService,
        distributors::{
            Credentials, DistributorChange, DistributorList, DistributorView, Distributors,
            NewDistributor, NewKey, NewWebhookSecret, Rotation,
        },
        events::{Events, FailedWebhooks, Redelivery},
        intake::IntakeService,
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_distributor).service(list_distributors).service(change_distributor);
    config.service(rotate_distributor).service(rotate_key).service(rotate_webhook_secret);
    config.service(end_overlap).service(create_order_for);
    config.service(failed_webhooks).service(redeliver_webhooks);
}

/// Create a distributor
#[utoipa::path(tag = "admin", request_body = NewDistributor, responses(
    (status = 201, description = "Its key and webhook secret, shown once", body = Credentials),
    (status = 409, description = "The name is taken"),
))]
#[post("/v1/admin/distributors")]
async fn create_distributor(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    payload: Payload,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Created()
        .json(service.create_distributor(&admin, input::body(payload).await?).await?))
}

/// List distributors
#[utoipa::path(tag = "admin", responses((status = 200, description = "All of them", body = DistributorList)))]
#[get("/v1/admin/distributors")]
async fn list_distributors(service: Data<Distributors>, _: Key<Admin>) -> Answer<DistributorList> {
    service.distributors().await.map(Json)
}

/// Change, disable or enable a distributor
#[utoipa::path(tag = "admin", request_body = DistributorChange, responses(
    (status = 200, description = "The distributor", body = DistributorView),
))]
#[patch("/v1/admin/distributors/{name}")]
async fn change_distributor(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Answer<DistributorView> {
    service.change_distributor(&admin, &name, input::body(payload).await?).await.map(Json)
}

/// Replace a distributor's key and webhook secret
///
/// Every old key stops working on every node within a second: use it after a leak.
#[utoipa::path(tag = "admin", responses((status = 200, description = "The new ones, shown once", body = Credentials)))]
#[post("/v1/admin/distributors/{name}/rotate")]
async fn rotate_distributor(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Answer<Credentials> {
    // It takes no body, but whoever asks for an overlap must not be cut off without one.
    let body = input::optional_body::<serde_json::Value>(payload).await;
    if body.is_ok_and(|body| body.get("overlap_ms").is_some()) {
        let why = "is for rotate-key and rotate-webhook-secret; rotate has no overlap";
        return Err(Invalid::new("overlap_ms", why).into());
    }
    service.rotate_distributor(&admin, &name).await.map(Json)
}

/// Replace a distributor's key, with an overlap
///
/// The old key works until the overlap ends.
#[utoipa::path(tag = "admin", request_body = Option<Rotation>, responses(
    (status = 200, description = "The new key, shown once", body = NewKey),
    (status = 409, description = "Three old keys are still in use, or an older node is known"),
))]
#[post("/v1/admin/distributors/{name}/rotate-key")]
async fn rotate_key(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Answer<NewKey> {
    service.rotate_key(&admin, &name, input::optional_body(payload).await?).await.map(Json)
}

/// Replace a distributor's webhook secret, with an overlap
///
/// Until the overlap ends, `webhook-signature` has a signature by each secret.
#[utoipa::path(tag = "admin", request_body = Option<Rotation>, responses(
    (status = 200, description = "The new secret, shown once", body = NewWebhookSecret),
    (status = 409, description = "Three old secrets are still in use, or an older node is known"),
))]
#[post("/v1/admin/distributors/{name}/rotate-webhook-secret")]
async fn rotate_webhook_secret(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Answer<NewWebhookSecret> {
    let how = input::optional_body(payload).await?;
    service.rotate_webhook_secret(&admin, &name, how).await.map(Json)
}

/// Stop using a distributor's old keys and webhook secrets
#[utoipa::path(tag = "admin", responses((status = 200, description = "As it is now", body = DistributorView)))]
#[post("/v1/admin/distributors/{name}/end-overlap")]
async fn end_overlap(
    service: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
) -> Answer<DistributorView> {
    service.end_overlap(&admin, &name).await.map(Json)
}

/// Place an order on a distributor's behalf
#[utoipa::path(tag = "admin", request_body = OrderRequest, responses(
    (status = 201, description = "Accepted and durable", body = OrderView),
    (status = 200, description = "The same reference and content again", body = OrderView),
    (status = 409, description = "The reference is in use for other content"),
    (status = 429, description = "The distributor's quota of live orders is used up"),
))]
#[post("/v1/admin/distributors/{name}/orders")]
async fn create_order_for(
    service: Data<IntakeService>,
    distributors: Data<Distributors>,
    cluster: Data<ClusterService>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Result<HttpResponse> {
    let (status, order) =
        place_one(&service, &*distributors.distributor_named(&name).await?, payload).await?;
    if status == StatusCode::CREATED {
        cluster
            .audit(admin.did("order.accepted", format!("order {} for {name}", order.id)))
            .await?;
    }
    Ok(HttpResponse::build(status).json(order))
}

/// List a distributor's failed webhooks
#[utoipa::path(tag = "admin", responses((status = 200, description = "The latest 100", body = FailedWebhooks)))]
#[get("/v1/admin/distributors/{name}/failed-webhooks")]
async fn failed_webhooks(
    service: Data<Events>,
    _: Key<Admin>,
    name: Path<String>,
) -> Answer<FailedWebhooks> {
    service.failed_webhooks(&name).await.map(Json)
}

/// Send a distributor's failed webhooks again now
#[utoipa::path(tag = "admin", responses((status = 200, description = "How many were queued", body = Redelivery)))]
#[post("/v1/admin/distributors/{name}/redeliver")]
async fn redeliver_webhooks(
    service: Data<Events>,
    Key(admin): Key<Admin>,
    name: Path<String>,
) -> Answer<Redelivery> {
    service.redeliver(&admin, &name).await.map(Json)
}
