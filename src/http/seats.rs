//! Seat and station look-ups.

use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Json},
};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_actix_web::service_config::ServiceConfig;

use super::{
    Answer,
    auth::{Key, Reader},
    input,
};
use crate::{
    domain::railway::timetable::{Timetable, Train},
    service::{
        Result,
        seats::{Lookups, SeatQuery, StationMatches},
    },
};

pub fn routes(config: &mut ServiceConfig) {
    config.service(look_up_seats).service(find_stations);
}

/// Look up seats
///
/// A watched route is answered from its last poll. When the railway cannot be asked, the answer
/// is the last observation, marked stale, or else 503.
#[utoipa::path(tag = "seats", params(SeatQuery), responses(
    (status = 200, description = "The trains", body = inline(Timetable<Vec<Train>>)),
))]
#[get("/v1/seats")]
async fn look_up_seats(
    service: Data<Lookups>,
    _: Key<Reader>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    Ok(HttpResponse::Ok().json(service.seats(&input::query(&request)?).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StationQuery {
    /// The start of a name, pinyin or initials, or a telecode. Without it, every station.
    q: Option<String>,
}

/// Find stations
#[utoipa::path(tag = "seats", params(StationQuery), responses(
    (status = 200, description = "Up to 20, best first", body = StationMatches),
))]
#[get("/v1/stations")]
async fn find_stations(
    service: Data<Lookups>,
    _: Key<Reader>,
    request: HttpRequest,
) -> Answer<StationMatches> {
    let StationQuery { q } = input::query(&request)?;
    service.find_stations(&q.unwrap_or_default()).map(Json)
}
