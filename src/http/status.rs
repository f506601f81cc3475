//! Health, metrics, the specs and the texts of messages.

use std::collections::BTreeMap;

use actix_web::{HttpResponse, get, web::Data};
use utoipa::openapi::OpenApi;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    auth::{Anybody, Key},
    supplier_spec,
};
use crate::{
    adapters::metrics::METRICS,
    domain::{
        message::{CATALOGUE, WORDS, msg},
        operator::Role,
    },
    service::{
        Error, Result,
        access::{Caller, Staff},
        cluster::ClusterService,
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config
        .service(alive)
        .service(ready)
        .service(metrics)
        .service(api_spec)
        .service(supplier_protocol)
        .service(message_texts);
}

/// Check that the node is alive
#[utoipa::path(tag = "status", security(), responses((status = 200, description = "It is", body = String)))]
#[get("/healthz")]
pub(super) async fn alive() -> &'static str {
    "ok\n"
}

/// Check that the node can take orders
#[utoipa::path(tag = "status", security(), responses(
    (status = 200, description = "It can", body = String),
    (status = 503, description = "It is starting or stopping, or its database is lost, read-only or full"),
))]
#[get("/readyz")]
async fn ready(service: Data<ClusterService>) -> Result<&'static str> {
    service.ready().map(|()| "ok\n")
}

/// Read this node's Prometheus metrics
#[utoipa::path(tag = "status", security(("admin" = []), ("metrics" = [])), responses(
    (status = 200, description = "Prometheus text", body = String),
))]
#[get("/metrics")]
async fn metrics(Key(caller): Key<Anybody>) -> Result<String> {
    match caller {
        Caller::Staff(Staff { role: Role::Admin, .. }) | Caller::Metrics => Ok(METRICS.render()),
        _ => Err(Error::forbidden(msg::needs_metrics_key())),
    }
}

/// Read this spec
#[utoipa::path(tag = "status", security(), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
#[get("/openapi.json")]
async fn api_spec(spec: Data<OpenApi>) -> HttpResponse {
    HttpResponse::Ok().json(spec.get_ref())
}

/// Read the spec of the supplier protocol
#[utoipa::path(tag = "status", security(), responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
#[get("/supplier-openapi.json")]
async fn supplier_protocol() -> HttpResponse {
    HttpResponse::Ok().json(supplier_spec::document())
}

/// Read the texts of all messages
///
/// By code, in English and Chinese. `words` has the Chinese for the values and fields in them.
#[utoipa::path(tag = "status", security(), responses((status = 200, description = "The texts", body = Object)))]
#[get("/messages.json")]
async fn message_texts() -> HttpResponse {
    let words: BTreeMap<&str, &str> = WORDS.iter().copied().collect();
    HttpResponse::Ok().json(serde_json::json!({"messages": &*CATALOGUE, "words": words}))
}
