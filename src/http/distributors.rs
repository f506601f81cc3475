//! The operator's routes for distributors.

use actix_web::{
    HttpResponse, get, patch, post,
    web::{Data, Json, Path, Payload},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Admin, Key, Viewer},
    input,
};
use crate::{
    domain::message::msg,
    service::{
        Error, Result,
        access::Caller,
        distributors::{
            Credentials, DistributorChange, DistributorList, DistributorView, Distributors,
            NewDistributor, NewKey, NewWebhookSecret, Rotation,
        },
        events::{Events, FailedWebhooks, Redelivery},
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_distributor).service(list_distributors).service(change_distributor);
    config.service(rotate_distributor).service(rotate_key).service(rotate_webhook_secret);
    config.service(end_overlap);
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
///
/// A viewer sees only the origin of each webhook URL.
#[utoipa::path(tag = "admin", responses((status = 200, description = "All of them", body = DistributorList)))]
#[get("/v1/admin/distributors")]
async fn list_distributors(
    service: Data<Distributors>,
    Key(reader): Key<Viewer>,
) -> Answer<DistributorList> {
    service.distributors(&reader).await.map(Json)
}

/// Change, disable or enable a distributor
#[utoipa::path(tag = "admin", request_body = DistributorChange, responses(
    (status = 200, description = "The distributor", body = DistributorView),
    (status = 409, description = "A field is not as `expected`, or an older node is known"),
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
        return Err(Error::invalid("overlap_ms", msg::rotate_has_no_overlap()));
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

/// List a distributor's failed webhooks
#[utoipa::path(tag = "admin", responses((status = 200, description = "The latest 100", body = FailedWebhooks)))]
#[get("/v1/admin/distributors/{name}/failed-webhooks")]
async fn failed_webhooks(
    service: Data<Events>,
    distributors: Data<Distributors>,
    _: Key<Viewer>,
    name: Path<String>,
) -> Answer<FailedWebhooks> {
    service.failed_webhooks(&*distributors.distributor_named(&name).await?).await.map(Json)
}

/// Send a distributor's failed webhooks again now
#[utoipa::path(tag = "admin", responses((status = 200, description = "How many were queued", body = Redelivery)))]
#[post("/v1/admin/distributors/{name}/redeliver")]
async fn redeliver_webhooks(
    service: Data<Events>,
    distributors: Data<Distributors>,
    Key(admin): Key<Admin>,
    name: Path<String>,
) -> Answer<Redelivery> {
    let owner = distributors.distributor_named(&name).await?;
    service.redeliver(&Caller::Staff(admin), &owner).await.map(Json)
}
