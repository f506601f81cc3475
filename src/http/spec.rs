//! The parts of the OpenAPI spec that follow by rule from each route's shape.

use utoipa::{
    OpenApi,
    openapi::{
        self, Content, Ref, RefOr, Response,
        path::{Operation, PathItem},
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use super::problem::{MEDIA_TYPE, Problem};
use crate::{domain::order::State, service::statements::Format};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "seatwatch",
        description = "Standing orders for China's trains, and seat look-ups."
    ),
    components(schemas(Problem, State, Format))
)]
pub struct Root;

pub fn bearer() -> SecurityScheme {
    SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer))
}

pub fn operations(item: &mut PathItem) -> impl Iterator<Item = (&'static str, &mut Operation)> {
    let PathItem { get, put, post, patch, delete, .. } = item;
    let all = [("GET", get), ("PUT", put), ("POST", post), ("PATCH", patch), ("DELETE", delete)];
    all.into_iter().filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}

pub fn complete(document: &mut openapi::OpenApi) {
    for role in ["admin", "agent", "viewer", "distributor", "metrics", "supplier"] {
        document.components.get_or_insert_default().add_security_scheme(role, bearer());
    }
    for (path, item) in &mut document.paths.paths {
        operations(item)
            .for_each(|(method, operation)| complete_operation(method, path, operation));
    }
}

fn complete_operation(method: &str, path: &str, operation: &mut Operation) {
    let roles: &[&str] = match (path.starts_with("/v1/admin"), method) {
        (true, "GET") => &["admin", "viewer"],
        (true, _) => &["admin"],
        (false, "GET") => &["distributor", "admin", "agent", "viewer"],
        (false, _) => &["distributor", "admin", "agent"],
    };
    let by_default = || roles.iter().map(|role| SecurityRequirement::new(*role, [""; 0])).collect();
    let keyed = !operation.security.get_or_insert_with(by_default).is_empty();
    let (has_body, has_id) = (operation.request_body.is_some(), path.contains('{'));
    let has_query = !has_id && operation.parameters.as_ref().is_some_and(|all| !all.is_empty());
    let errors = [
        ("400", has_body, "The body is not JSON"),
        ("401", keyed, "No key, or a wrong one"),
        ("403", keyed, "A key of another role"),
        ("404", has_id, "It is unknown, or another distributor's"),
        ("413", has_body, "The body is too large"),
        ("422", has_body || has_query, "A field is invalid or unknown"),
        ("503", keyed, "A needed service is down, or the node is overloaded"),
    ];
    let responses = &mut operation.responses.responses;
    for (status, _, description) in errors.into_iter().filter(|(_, applies, _)| *applies) {
        responses.entry(status.into()).or_insert_with(|| Response::new(description).into());
    }
    for (_, response) in responses.iter_mut().filter(|(status, _)| !status.starts_with('2')) {
        if let RefOr::T(response) = response {
            response.content.insert(
                MEDIA_TYPE.into(),
                Content::new(Some(Ref::from_schema_name("Problem"))).into(),
            );
        }
    }
}
