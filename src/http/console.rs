//! The embedded console, and the answer to any request that no route takes.

use actix_web::{
    HttpRequest, HttpResponse,
    http::{Method, StatusCode, header},
    web::Data,
};
use itertools::Itertools;
use rust_embed::Embed;
use utoipa::openapi::OpenApi;

use super::{
    problem::{MEDIA_TYPE, Problem},
    spec::operations,
};
use crate::{
    domain::message::msg,
    service::{Error, Result},
};

/// The console loads nothing from elsewhere, and runs no inline script.
const POLICY: &str =
    "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'";

#[derive(Embed)]
#[folder = "console/static"]
struct Assets;

pub async fn fallback(request: HttpRequest, spec: Data<OpenApi>) -> Result<HttpResponse> {
    let name = match request.path() {
        "/" => "index.html",
        "/docs" => "docs.html",
        path => path.trim_start_matches('/'),
    };
    if let Some(file) =
        Assets::get(name).filter(|_| matches!(*request.method(), Method::GET | Method::HEAD))
    {
        return Ok(HttpResponse::Ok()
            .content_type(file.metadata.mimetype())
            .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
            .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .insert_header((header::CACHE_CONTROL, "no-cache"))
            .body(file.data.into_owned()));
    }
    let known = request.match_pattern().and_then(|pattern| spec.paths.paths.get(&pattern).cloned());
    let mut item = known.ok_or_else(|| Error::not_found("path", msg::no_such_route()))?;
    let allowed = operations(&mut item).map(|(method, _)| method).join(", ");
    let problem = Problem::new(
        StatusCode::METHOD_NOT_ALLOWED,
        &Error::invalid("method", msg::wrong_method(&allowed)),
    );
    Ok(HttpResponse::MethodNotAllowed()
        .insert_header((header::ALLOW, allowed))
        .content_type(MEDIA_TYPE)
        .json(problem))
}
