//! The OpenAPI spec of what a supplier must serve, from the types that seatwatch sends and reads.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::spec::bearer;
use crate::{adapters::supplier::HoldRequest, domain::order::Reply};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "seatwatch supplier protocol",
        description = "seatwatch makes up `hold_id`, once for each attempt, and may repeat any call. \
            Only `refused`, `released` and `expired` prove that no seat is held. These and `ticketed` \
            are final, and are remembered until the travel date has passed."
    ),
    components(schemas(HoldRequest, Reply))
)]
struct Root;

pub fn document() -> Value {
    let content = |schema: &str| json!({"application/json": {"schema": {"$ref": format!("#/components/schemas/{schema}")}}});
    let call = |id: &str, summary: &str, description: &str| {
        json!({
            "operationId": id,
            "summary": summary,
            "description": description,
            "parameters": [{"name": "hold_id", "in": "path", "required": true, "schema": {"type": "string"}}],
            "responses": {"200": {"description": "The hold as it now stands", "content": content("Reply")}},
        })
    };
    let mut put =
        call("hold", "Hold seats", "A repeat holds nothing more. `pending` may last a minute.");
    put["requestBody"] = json!({"required": true, "content": content("HoldRequest")});
    let mut get =
        call("read", "Read a hold", "Asked within 1 s at first, then at least every 5 s.");
    get["responses"]["404"] = json!({"description": "It has not arrived, and still may"});
    let confirm = call("confirm", "Pay and issue", "A repeat issues nothing more.");
    let release = call(
        "release",
        "Give a hold up",
        "An unknown id is recorded as released, so a late PUT holds nothing.",
    );

    let mut document = json!(Root::openapi());
    document["paths"] = json!({
        "/holds/{hold_id}": {"put": put, "get": get},
        "/holds/{hold_id}/confirm": {"post": confirm},
        "/holds/{hold_id}/release": {"post": release},
    });
    document["components"]["securitySchemes"] = json!({"token": bearer()});
    document["security"] = json!([{"token": []}]);
    document
}
