//! The OpenAPI spec of what a supplier must serve, from the types that seatwatch sends and reads.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::spec::bearer;
use crate::{
    adapters::supplier::{EntryRequest, HoldRequest, ListedItem, Listing, RefundBody},
    domain::order::{EntryReply, RefundReply, Reply},
};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "seatwatch supplier protocol",
        description = "seatwatch makes up `hold_id`, once for each attempt, and may repeat any call. \
            Only `refused`, `released` and `expired` prove that no seat is held. These and `ticketed` \
            are final, and are remembered until the travel date has passed. The same rules bind \
            waitlist entries and refunds. Those, and the listing, are called only if the supplier \
            has `waitlist`, `refunds` or `listing` in the settings."
    ),
    components(schemas(
        HoldRequest,
        Reply,
        EntryRequest,
        EntryReply,
        RefundBody,
        RefundReply,
        Listing,
        ListedItem
    ))
)]
struct Root;

fn content(schema: &str) -> Value {
    json!({"application/json": {"schema": {"$ref": format!("#/components/schemas/{schema}")}}})
}

/// What the calls about one kind of thing have in common.
struct Resource {
    id: &'static str,
    name: &'static str,
    request: &'static str,
    reply: &'static str,
}

const HOLD: Resource =
    Resource { id: "hold_id", name: "hold", request: "HoldRequest", reply: "Reply" };
const ENTRY: Resource =
    Resource { id: "id", name: "entry", request: "EntryRequest", reply: "EntryReply" };
const REFUND: Resource =
    Resource { id: "id", name: "refund", request: "RefundRequest", reply: "RefundReply" };

impl Resource {
    fn call(&self, operation: &str, summary: &str, description: &str) -> Value {
        let stands = format!("The {} as it now stands", self.name);
        json!({
            "operationId": operation,
            "summary": summary,
            "description": description,
            "parameters": [{"name": self.id, "in": "path", "required": true, "schema": {"type": "string"}}],
            "responses": {"200": {"description": stands, "content": content(self.reply)}},
        })
    }

    fn put(&self, operation: &str, summary: &str, description: &str) -> Value {
        let mut call = self.call(operation, summary, description);
        call["requestBody"] = json!({"required": true, "content": content(self.request)});
        call
    }

    fn get(&self, operation: &str, summary: &str, description: &str) -> Value {
        let mut call = self.call(operation, summary, description);
        call["responses"]["404"] = json!({"description": "It has not arrived, and still may"});
        call
    }
}

fn listing() -> Value {
    json!({
        "operationId": "list",
        "summary": "List the holds, waitlist entries and refunds that have changed since a time",
        "description": "Asked each night, and after seatwatch's database has lost commits.",
        "parameters": [
            {"name": "since", "in": "query", "required": true, "schema": {"type": "string", "format": "date-time"}},
            {"name": "cursor", "in": "query", "description": "Empty for the first page", "schema": {"type": "string"}},
        ],
        "responses": {"200": {"description": "One page", "content": content("Listing")}},
    })
}

pub fn document() -> Value {
    let mut document = json!(Root::openapi());
    document["paths"] = json!({
        "/holds/{hold_id}": {
            "put": HOLD.put("hold", "Hold seats", "A repeat holds nothing more. `pending` may last a minute."),
            "get": HOLD.get("read", "Read a hold", "Asked within 1 s at first, then at least every 5 s."),
        },
        "/holds/{hold_id}/confirm": {
            "post": HOLD.call("confirm", "Pay and issue", "A repeat issues nothing more."),
        },
        "/holds/{hold_id}/release": {
            "post": HOLD.call(
                "release",
                "Give a hold up",
                "An unknown id is recorded as released, so a late PUT holds nothing.",
            ),
        },
        "/waitlists/{id}": {
            "put": ENTRY.put("join", "Join the railway's waitlist", "Repeated until it has left `pending`. A repeat queues nothing more."),
            "get": ENTRY.get("read_entry", "Read an entry", "Asked every `waitlist_check`, and after a callback."),
        },
        "/waitlists/{id}/withdraw": {
            "post": ENTRY.call(
                "withdraw",
                "Leave the waitlist",
                "Repeated until the state is final, which may be `ticketed`. An unknown id is recorded as withdrawn.",
            ),
        },
        "/refunds/{id}": {
            "put": REFUND.put("refund", "Refund passengers of one ticket", "Repeated until it has left `pending`. A repeat refunds nothing more."),
        },
        "/holds": {"get": listing()},
    });
    document["components"]["securitySchemes"] = json!({"token": bearer()});
    document["security"] = json!([{"token": []}]);
    document
}
