//! Health, metrics and the specs.

use actix_web::{HttpResponse, get, web::Data};
use utoipa::openapi::OpenApi;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{auth::Key, supplier_spec};
use crate::{
    adapters::metrics::METRICS,
    service::{Error, Result, access::Caller, cluster::ClusterService},
};

pub fn routes(config: &mut ServiceConfig) {
    config
        .service(alive)
        .service(ready)
        .service(metrics)
        .service(api_spec)
        .service(supplier_protocol);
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
async fn metrics(Key(caller): Key<Caller>) -> Result<String> {
    match caller {
        Caller::Admin(_) | Caller::Metrics => Ok(METRICS.render()),
        _ => Err(Error::Forbidden("the admin key or the metrics key")),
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
