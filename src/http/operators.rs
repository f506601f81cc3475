//! The admin's routes for operators.

use actix_web::{
    HttpResponse, get, patch, post,
    web::{Data, Json, Path, Payload},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Admin, Key},
    input,
};
use crate::service::{
    Result,
    operators::{NewOperator, OperatorChange, OperatorKey, OperatorList, OperatorView, Operators},
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(create_operator).service(list_operators);
    config.service(change_operator).service(rotate_operator);
}

/// Add an operator
#[utoipa::path(tag = "admin", request_body = NewOperator, responses(
    (status = 201, description = "Its key, shown once", body = OperatorKey),
    (status = 409, description = "The name is taken, or an older node is known"),
))]
#[post("/v1/admin/operators")]
async fn create_operator(
    service: Data<Operators>,
    Key(admin): Key<Admin>,
    payload: Payload,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Created().json(service.create(&admin, input::body(payload).await?).await?))
}

/// List operators
#[utoipa::path(tag = "admin", security(("admin" = [])), responses(
    (status = 200, description = "All of them", body = OperatorList),
))]
#[get("/v1/admin/operators")]
async fn list_operators(service: Data<Operators>, _: Key<Admin>) -> Answer<OperatorList> {
    service.list().await.map(Json)
}

/// Change an operator's role, or disable or enable its key
#[utoipa::path(tag = "admin", request_body = OperatorChange, responses(
    (status = 200, description = "The operator", body = OperatorView),
    (status = 409, description = "A field is not as `expected`"),
))]
#[patch("/v1/admin/operators/{name}")]
async fn change_operator(
    service: Data<Operators>,
    Key(admin): Key<Admin>,
    name: Path<String>,
    payload: Payload,
) -> Answer<OperatorView> {
    service.change(&admin, &name, input::body(payload).await?).await.map(Json)
}

/// Replace an operator's key
///
/// The old one stops working on every node within a second.
#[utoipa::path(tag = "admin", responses((status = 200, description = "The new key, shown once", body = OperatorKey)))]
#[post("/v1/admin/operators/{name}/rotate")]
async fn rotate_operator(
    service: Data<Operators>,
    Key(admin): Key<Admin>,
    name: Path<String>,
) -> Answer<OperatorKey> {
    service.rotate(&admin, &name).await.map(Json)
}
