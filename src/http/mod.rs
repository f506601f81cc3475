//! The HTTP API and the console. One registration gives each route and its OpenAPI entry.

mod admin;
mod auth;
mod console;
mod distributors;
mod input;
mod intake;
mod operators;
mod orders;
mod problem;
mod sales;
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

use crate::{
    domain::message::msg,
    service::{
        Error, access::Access, audit::AuditTrail, cluster::ClusterService,
        distributors::Distributors, events::Events, explain::Explainer, files::Files,
        frequency::FrequencyService, holds::Holds, intake::IntakeService, operators::Operators,
        orders::Orders, overview::OverviewService, reconciling::Reconciling, refunds::Refunds,
        routes::Routes, search::Search, seats::Lookups, statements::Statements,
    },
};

/// Requests in flight get this long to finish when the node stops.
const SHUTDOWN_SECONDS: u64 = 5;

type Answer<T> = crate::service::Result<web::Json<T>>;

/// A handler names the ones that it uses.
pub struct Services {
    pub access: Arc<Access>,
    pub audit: Arc<AuditTrail>,
    pub cluster: Arc<ClusterService>,
    pub distributors: Arc<Distributors>,
    pub events: Arc<Events>,
    pub explainer: Arc<Explainer>,
    pub files: Arc<Files>,
    pub frequency: Arc<FrequencyService>,
    pub holds: Arc<Holds>,
    pub intake: Arc<IntakeService>,
    pub lookups: Arc<Lookups>,
    pub operators: Arc<Operators>,
    pub orders: Arc<Orders>,
    pub overview: Arc<OverviewService>,
    pub reconciling: Arc<Reconciling>,
    pub refunds: Arc<Refunds>,
    pub routes: Arc<Routes>,
    pub search: Arc<Search>,
    pub statements: Arc<Statements>,
}

pub fn serve(services: Services, listener: TcpListener) -> std::io::Result<Server> {
    let services = Arc::new(services);
    let spec = Data::new(spec());
    let app = move || {
        App::new()
            .app_data(Data::from(services.access.clone()))
            .app_data(Data::from(services.audit.clone()))
            .app_data(Data::from(services.cluster.clone()))
            .app_data(Data::from(services.distributors.clone()))
            .app_data(Data::from(services.events.clone()))
            .app_data(Data::from(services.explainer.clone()))
            .app_data(Data::from(services.files.clone()))
            .app_data(Data::from(services.frequency.clone()))
            .app_data(Data::from(services.holds.clone()))
            .app_data(Data::from(services.intake.clone()))
            .app_data(Data::from(services.lookups.clone()))
            .app_data(Data::from(services.operators.clone()))
            .app_data(Data::from(services.orders.clone()))
            .app_data(Data::from(services.overview.clone()))
            .app_data(Data::from(services.reconciling.clone()))
            .app_data(Data::from(services.refunds.clone()))
            .app_data(Data::from(services.routes.clone()))
            .app_data(Data::from(services.search.clone()))
            .app_data(Data::from(services.statements.clone()))
            .app_data(spec.clone())
            .into_utoipa_app()
            .configure(routes)
            .into_app()
            .default_service(web::to(console::fallback))
    };
    let server =
        HttpServer::new(app).disable_signals().shutdown_timeout(SHUTDOWN_SECONDS).tcp_nodelay(true);
    Ok(server.listen(listener)?.run())
}

/// For a node that cannot start yet: it is alive, and says why it serves nothing.
pub fn serve_while_waiting(listener: TcpListener) -> std::io::Result<Server> {
    let refuse = async || -> Answer<()> { Err(Error::unavailable(msg::waiting_for_database())) };
    let app = move || App::new().service(status::alive).default_service(web::to(refuse));
    // A connection that was kept would go on to be refused after the node has started.
    let server = HttpServer::new(app).workers(1).keep_alive(None).disable_signals();
    Ok(server.shutdown_timeout(1).listen(listener)?.run())
}

fn routes(config: &mut ServiceConfig) {
    for resource in [
        seats::routes,
        intake::routes,
        orders::routes,
        sales::routes,
        admin::routes,
        distributors::routes,
        operators::routes,
        status::routes,
    ] {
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
