//! All that a supplier has changed since some time, in the order in which it was opened.

use actix_web::{
    HttpRequest, HttpResponse,
    web::{self, Data, Path, Query, ServiceConfig},
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Ledger, serve};
use crate::{domain::calendar::Time, sim::Sim};

const PAGE: usize = 500;

#[derive(Deserialize)]
struct Asked {
    since: Time,
    #[serde(default)]
    cursor: String,
}

pub fn routes(config: &mut ServiceConfig) {
    config.route("/{supplier:supplier[^/]*}/holds", web::get().to(list));
}

async fn list(
    sim: Data<Sim>,
    name: Path<String>,
    request: HttpRequest,
    Query(Asked { since, cursor }): Query<Asked>,
) -> HttpResponse {
    serve(&sim, &name, &request, |ledger, world| {
        ledger.lapse_all(world);
        Some(ledger.page(&name, since, cursor.parse().unwrap_or(0)))
    })
    .await
}

impl Ledger {
    fn page(&self, name: &str, since: Time, after: u64) -> Value {
        let holds =
            self.holds.iter().map(|(id, one)| (one.opened, id, &one.supplier, one.changed_ms));
        let entries =
            self.entries.iter().map(|(id, one)| (one.opened, id, &one.supplier, one.changed_ms));
        let refunds =
            self.refunds.iter().map(|(id, one)| (one.opened, id, &one.supplier, one.changed_ms));
        let page = holds
            .chain(entries)
            .chain(refunds)
            .filter(|(opened, _, supplier, changed)| {
                *opened > after && *supplier == name && *changed >= since.0
            })
            .k_smallest(PAGE)
            .collect_vec();
        let next_cursor = page.get(PAGE - 1).map(|(opened, ..)| opened.to_string());
        let items = page.into_iter().map(|(_, id, ..)| self.item(id));
        json!({ "holds": items.collect_vec(), "next_cursor": next_cursor })
    }

    fn item(&self, id: &str) -> Value {
        let mut item = match (self.holds.get(id), self.entries.get(id)) {
            (Some(hold), _) => joined(json!({}), &hold.request, hold.shown()),
            (_, Some(entry)) => joined(json!({"kind": "waitlist"}), &entry.request, entry.shown()),
            _ => {
                let refund = &self.refunds[id];
                let own = json!({"kind": "refund", "ticket_hold_id": refund.request.hold_id});
                joined(own, &refund.request, refund.shown())
            }
        };
        item["hold_id"] = id.into();
        item
    }
}

fn joined(own: Value, request: impl Serialize, state: impl Serialize) -> Value {
    let fields = |part: Value| part.as_object().cloned().unwrap_or_default();
    [own, json!(request), json!(state)].into_iter().flat_map(fields).collect()
}
