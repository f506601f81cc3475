//! The HTTP API and the console. One registration gives each route and its OpenAPI entry.

mod admin;
mod auth;
mod console;
mod distributors;
mod input;
mod orders;
mod problem;
mod seats;
mod spec;
mod status;
mod supplier_spec;

use std::{net::TcpListener, sync::Arc};

use actix_web::{
    App, HttpServer,
    dev::Server,
    web::{self, Data},
};
use utoipa::{OpenApi, openapi};
use utoipa_actix_web::{AppExt, service_config::ServiceConfig};

use crate::service::Service;

/// Requests in flight get this long to finish when the node stops.
const SHUTDOWN_SECONDS: u64 = 5;

type Api = Data<Service>;
type Answer<T> = crate::service::Result<web::Json<T>>;

pub fn serve(service: Service, listener: TcpListener) -> std::io::Result<Server> {
    let (service, spec) = (Data::from(Arc::new(service)), Data::new(spec()));
    let app = move || {
        let app = App::new().app_data(service.clone()).app_data(spec.clone());
        app.into_utoipa_app()
            .configure(routes)
            .into_app()
            .default_service(web::to(console::fallback))
    };
    let server =
        HttpServer::new(app).disable_signals().shutdown_timeout(SHUTDOWN_SECONDS).tcp_nodelay(true);
    Ok(server.listen(listener)?.run())
}

fn routes(config: &mut ServiceConfig) {
    for resource in
        [seats::routes, orders::routes, admin::routes, distributors::routes, status::routes]
    {
        resource(config);
    }
}

fn spec() -> openapi::OpenApi {
    let (_, mut document) = App::new()
        .into_utoipa_app()
        .openapi(spec::Root::openapi())
        .configure(routes)
        .split_for_parts();
    spec::complete(&mut document);
    document
}
